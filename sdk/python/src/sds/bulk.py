"""Writing many records."""

from typing import Any, Self

from .batch import MAX_OPERATIONS, send_part
from .errors import ExistsError, InvalidError, TooLargeError
from .operations import Put, Remove, to_item
from .rpc import Access, Rpc
from .values import Fields, Record, from_datums


class BulkWriter:
    """Writes records in batches, in order and each once, at the pace of the table's quota. It is for one thread.

    A write stays pending until it has been applied, also after an error, so flush can be called again.
    If the table refuses one, those before it are written and it is the first that is pending.
    """

    def __init__(self, rpc: Rpc, table: str) -> None:
        self._rpc, self._table = rpc, table
        self._pending: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Flushes, unless the program is being interrupted."""
        if kind is None or not issubclass(kind, KeyboardInterrupt):
            self.flush()

    @property
    def pending(self) -> int:
        """Counts the writes that are not known to be applied."""
        return len(self._pending)

    def put(self, record: Fields) -> None:
        self._add(Put(record))

    def remove(self, key: Fields) -> None:
        self._add(Remove(key))

    def _add(self, op: Put | Remove) -> None:
        self._pending.append(to_item(self._table, op, with_token=True))
        if len(self._pending) >= MAX_OPERATIONS:
            self.flush()

    def skip(self) -> Record | None:
        """Gives up the first pending write, and returns its record or key."""
        if not self._pending:
            return None
        request = self._pending.pop(0).request
        return from_datums(request.putRequest.record if request.putRequest else request.removeRequest.keys)

    def flush(self) -> None:
        """Returns once nothing is pending."""
        size = MAX_OPERATIONS
        while self._pending:
            size = min(size, len(self._pending))
            try:
                del self._pending[: len(send_part(self._rpc, self._pending[:size], Access.WRITE_WITH_TOKENS))]
            except (TooLargeError, InvalidError, ExistsError):
                if size == 1:
                    raise
                size //= 2  # to fit a request, or to find the write at fault
