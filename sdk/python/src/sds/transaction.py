"""Transactions with snapshot isolation."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, Unpack

from .conditions import Condition
from .errors import ConflictError, InvalidError
from .idl.table.ttypes import BatchRequest
from .operations import Get, Increment, Operation, Put, Remove, atomic_results, found, to_item
from .rpc import Access, Pacer, Rpc
from .scan import Query, Scan
from .table import Table
from .values import Fields, Record

T = TypeVar("T")


class Transaction:
    """One attempt of Client.transact. It reads the tables as of its start, and keeps its writes until the commit.

    It does not see its own writes, so all reads must come first, and a record may be written once.
    """

    def __init__(self, rpc: Rpc) -> None:
        self._rpc, self._ended = rpc, False
        self._start = rpc.table(Access.READ, lambda t: t.newTransaction())
        self._writes: list[Any] = []
        self._checks: list[Any] = []

    def get(self, table: Table, key: Fields, attributes: Sequence[str] | None = None) -> Record | None:
        self._check_usable(reading=True)
        request = to_item(table.name, Get(key, attributes), with_token=False).request.getRequest
        return found(self._rpc.table(Access.READ, lambda t: t.transactionGet(self._start, request)))

    def get_for_update(self, table: Table, key: Fields, attributes: Sequence[str] | None = None) -> Record | None:
        """Also makes it a conflict if the record is written, or comes to exist, before the commit."""
        record = self.get(table, key, attributes)
        self._checks.append(to_item(table.name, Get(key, list(key)), with_token=False))
        return record

    def scan(self, table: Table, **query: Unpack[Query]) -> Iterator[Record]:
        """The loop may write, which does not change what it gets."""
        self._check_usable(reading=True)
        return Scan(self._rpc, table.name, query, self._start.startTs).records()

    def put(self, table: Table, record: Fields, condition: Condition | None = None) -> None:
        self._write(table, Put(record, condition))

    def remove(
        self, table: Table, key: Fields, condition: Condition | None = None, attributes: Sequence[str] | None = None
    ) -> None:
        self._write(table, Remove(key, condition, attributes))

    def increment(self, table: Table, key: Fields, amounts: Mapping[str, int]) -> None:
        self._write(table, Increment(key, amounts))

    def _write(self, table: Table, op: Operation) -> None:
        self._check_usable(reading=False)
        self._writes.append(to_item(table.name, op, with_token=True))

    def _check_usable(self, reading: bool) -> None:
        if self._ended:
            raise InvalidError("the transaction has ended")
        if reading and self._writes:
            raise InvalidError("a transaction does not see its own writes; read first")

    def _commit(self) -> None:
        request = BatchRequest(self._writes + self._checks)
        if request.items:
            access = Access.WRITE_WITH_TOKENS if self._writes else Access.READ
            atomic_results(self._rpc.table(access, lambda t: t.transactionCommit(self._start, request)))


def transact(rpc: Rpc, run: Callable[[Transaction], T]) -> T:
    deadline, pacer = time.monotonic() + rpc.config.timeout, Pacer(first=0.004, most=0.25)
    while True:
        transaction = Transaction(rpc)
        try:
            result = run(transaction)
        finally:
            transaction._ended = True
        try:
            transaction._commit()
            return result
        except ConflictError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pacer.next())
