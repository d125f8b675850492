"""Scans, a page at a time."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from .conditions import Filter
from .errors import InvalidError
from .idl.table import ttypes as wire
from .idl.table.constants import SCAN_COUNT, SCAN_SNAPSHOT
from .operations import names
from .rpc import Access, Pacer, Rpc
from .values import Fields, Record, from_datums, to_datum, to_key

_MAX_PAGE = 1000


class Query(TypedDict, total=False):
    """The keyword arguments of a scan. With none it reads the whole table."""

    index: str | None
    prefix: Fields | None
    """The leading attributes of the key, or all of them."""
    start: Fields | None
    """Included. Like stop, it follows the direction of travel and may leave out the prefix."""
    stop: Fields | None
    """Excluded if it is a whole key; a shorter one includes everything under it."""
    reverse: bool
    filter: Filter | None
    attributes: Sequence[str] | None
    limit: int | None
    page_size: int


@dataclass(frozen=True)
class Page:
    records: list[Record]
    """They may be few, or none, even though more follow."""
    next: Record | None
    """The start of the following page, or None at the end."""


def _comparable(value: object) -> object:
    """A text and its bytes can be one value, as 5 and 5.0 are."""
    return value.encode(errors="surrogatepass") if isinstance(value, str) else value


def _bound(prefix: Fields, bound: Fields) -> dict[str, Any]:
    for name, value in prefix.items():
        if name in bound and _comparable(bound[name]) != _comparable(value):
            raise InvalidError(f"a bound and the prefix differ in attribute {name!r}")
    return to_key({**bound, **prefix})


class Scan:
    def __init__(self, rpc: Rpc, table: str, query: Query, snapshot: int | None = None) -> None:
        if unknown := query.keys() - Query.__annotations__.keys():
            raise TypeError(f"a scan has no argument {unknown.pop()!r}")
        self._rpc, self._left, self._page_size = (
            rpc,
            query.get("limit"),
            min(query.get("page_size", _MAX_PAGE), _MAX_PAGE),
        )
        if self._page_size < 1 or (self._left or 0) < 0:
            raise InvalidError("the page size must be positive, and the limit not negative")
        prefix, selection = query.get("prefix") or {}, query.get("filter")
        if not isinstance(selection, Filter | None):
            raise InvalidError("a filter must come from sds.where")
        self._request = wire.ScanRequest(
            tableName=table,
            indexName=query.get("index"),
            startKey=_bound(prefix, query.get("start") or {}),
            stopKey=_bound(prefix, query.get("stop") or {}),
            attributes=names(query.get("attributes")),
            condition=selection and selection.text,
            reverse=query.get("reverse", False),
            includeStop=bool(prefix) and not query.get("stop"),  # the prefix may be a whole key
        )
        if snapshot is not None:
            self._request.startKey[SCAN_SNAPSHOT] = to_datum(SCAN_SNAPSHOT, snapshot)

    def _pages(self) -> Iterator[tuple[Any, int]]:
        request, pacer = self._request, Pacer(most=0.4)
        while self._left != 0:
            request.limit = min(self._page_size, self._left or _MAX_PAGE)
            page = self._rpc.table(Access.READ, lambda t: t.scan(request))
            page.records = page.records or []
            matches = sum(from_datums(r)[SCAN_COUNT] for r in page.records) if request.action else len(page.records)
            yield page, matches
            if not page.nextStartKey:
                return
            request.startKey, self._left = page.nextStartKey, self._left and self._left - matches
            if page.throttled:
                time.sleep(pacer.next((page.retryAfterMs or 0) / 1000))

    def records(self) -> Iterator[Record]:
        for page, _ in self._pages():
            yield from map(from_datums, page.records)

    def first_page(self) -> Page:
        for page, _ in self._pages():
            position = from_datums(page.nextStartKey or {})
            position.pop(SCAN_SNAPSHOT, None)  # or it could not be kept for long
            return Page([from_datums(record) for record in page.records], position or None)
        return Page([], None)

    def count(self) -> int:
        self._request.action, self._request.attributes = wire.ScanAction(wire.ScanOp.COUNT), None
        return sum(matches for _, matches in self._pages())
