"""The records of one table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Unpack

from .batch import run_batch
from .bulk import BulkWriter
from .conditions import Condition
from .errors import ConditionFailedError
from .idl.table.ttypes import BatchRequest
from .operations import (
    Get,
    Increment,
    Operation,
    Put,
    Remove,
    Result,
    access_of,
    atomic_results,
    found,
    needs_token,
    to_item,
)
from .rpc import Access, Rpc
from .scan import Page, Query, Scan
from .stream import StreamReader
from .values import Fields, Record, from_datums


class Table:
    """A handle on a table. It comes from Client.table, and can be shared between threads."""

    def __init__(self, rpc: Rpc, name: str) -> None:
        self._rpc, self.name = rpc, name

    def get(self, key: Fields, attributes: Sequence[str] | None = None) -> Record | None:
        """Returns the record, or only the named attributes of it, or None if there is none."""
        request = to_item(self.name, Get(key, attributes), with_token=False).request.getRequest
        return found(self._rpc.table(Access.READ, lambda t: t.get(request)))

    def put(self, record: Fields, condition: Condition | None = None) -> None:
        """Writes the attributes that the record holds, and leaves any others as they are."""
        self._write(Put(record, condition))

    def remove(self, key: Fields, condition: Condition | None = None, attributes: Sequence[str] | None = None) -> None:
        """Deletes the record, or only the named attributes. A missing record is no error."""
        self._write(Remove(key, condition, attributes))

    def _write(self, op: Put | Remove) -> None:
        token = needs_token(op)
        r = to_item(self.name, op, token).request
        result = self._rpc.table(
            access_of([op], token), lambda t: t.put(r.putRequest) if r.putRequest else t.remove(r.removeRequest)
        )
        if not result.success:
            raise ConditionFailedError("the condition did not hold")

    def increment(self, key: Fields, amounts: Mapping[str, int]) -> dict[str, int]:
        """Adds to integer attributes, atomically, and returns the sums. What is missing starts from 0."""
        request = to_item(self.name, Increment(key, amounts), with_token=True).request.incrementRequest
        return from_datums(self._rpc.table(Access.WRITE_WITH_TOKENS, lambda t: t.increment(request)).amounts)

    def batch(self, operations: Iterable[Operation]) -> list[Result]:
        """Runs up to 100 operations, not atomically. If any has a condition, all must be puts and removes."""
        return run_batch(self._rpc, self.name, list(operations))

    def group_batch(self, operations: Iterable[Operation]) -> list[Result]:
        """Runs up to 100 operations within one entity group, all or none."""
        ops = list(operations)
        request = BatchRequest([to_item(self.name, op, with_token=True) for op in ops])
        return (
            atomic_results(self._rpc.table(access_of(ops, tokens=True), lambda t: t.groupBatch(request))) if ops else []
        )

    def scan(self, **query: Unpack[Query]) -> Iterator[Record]:
        """Yields records in key order. It fetches pages as it goes, at the pace of the table's quota."""
        return Scan(self._rpc, self.name, query).records()

    def scan_page(self, **query: Unpack[Query]) -> Page:
        """Returns the first page of a scan. Pass its next as start for the following one."""
        return Scan(self._rpc, self.name, query).first_page()

    def count(self, **query: Unpack[Query]) -> int:
        """Counts on the server what scan would yield."""
        return Scan(self._rpc, self.name, query).count()

    def bulk_writer(self) -> BulkWriter:
        return BulkWriter(self._rpc, self.name)

    def stream(self, name: str, positions: Mapping[int, int] | None = None) -> StreamReader:
        """Returns a reader that starts at stored positions, or else at the oldest change."""
        return StreamReader(self._rpc, self.name, name, positions)
