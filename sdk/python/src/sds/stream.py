"""Reading a table's changes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .errors import UnsupportedError
from .idl.admin.ttypes import ReadStreamRequest, TopicPartitionState
from .idl.stream.ttypes import MutationType
from .rpc import Rpc
from .values import Record, from_datums

_PAGE = 1000
_MAX_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Change:
    """A message of a stream. Each comes at least once, and those of one record come in order."""

    record: Record
    deleted: bool
    time_ms: int
    sequence: int
    """Rises with each change to the record, so one that does not is a repeat."""
    mutation: str | None
    """In a mutate_log stream: put, delete or increment."""
    amounts: Record
    """What such an increment added."""


def _to_change(message: Any) -> Change:
    payload, mutation = message.image or message.mutation or message.keys, message.mutation
    if payload is None:
        raise UnsupportedError("the view of this stream needs a newer SDK")
    return Change(
        record=from_datums(payload.record),
        deleted=bool(getattr(payload, "rowDeleted", False)),
        time_ms=payload.timestamp,
        sequence=payload.sequence,
        mutation=mutation and MutationType._VALUES_TO_NAMES[mutation.type].lower(),
        amounts=from_datums((mutation and mutation.amounts) or {}),
    )


def _offsets(states: list[Any]) -> dict[int, int]:
    return {state.partitionId: state.offset for state in states}


class StreamReader:
    """A place in a stream. It is for one thread."""

    def __init__(self, rpc: Rpc, table: str, name: str, positions: Mapping[int, int] | None) -> None:
        self._rpc, self._table, self._name = rpc, table, name
        self._at = {
            int(partition): offset for partition, offset in (positions or {}).items()
        }  # JSON makes text of the keys

    @property
    def positions(self) -> dict[int, int]:
        """The place after the last change that was yielded. Store it once that is dealt with, to resume there."""
        return dict(self._at)

    def skip_to_end(self) -> None:
        self._at = self._end()

    def catch_up(self) -> Iterator[Change]:
        """Yields the changes up to the stream's present end."""
        end = self._end()
        while True:
            yield from self._page(0)
            if all(offset >= end[partition] for partition, offset in self._at.items()):
                return

    def follow(self) -> Iterator[Change]:
        """Yields the changes, and waits for new ones for ever."""
        while True:
            yield from self._page(min(_MAX_WAIT_SECONDS, self._rpc.config.timeout / 2))

    def _end(self) -> dict[int, int]:
        return _offsets(self._rpc.admin(lambda a: a.getLatestStreamCheckpoint(self._table, self._name)).partitionStates)

    def _page(self, wait: float) -> Iterator[Change]:
        states = [TopicPartitionState(partition, offset) for partition, offset in self._at.items()]
        request = ReadStreamRequest(self._table, self._name, states, _PAGE, int(wait * 1000))
        page = self._rpc.admin(lambda a: a.readStream(request))
        messages = page.messages or []
        # Every partition needs a position before the first yield, or resuming would leave some out.
        self._at = _offsets(page.positions) | _offsets(messages[::-1])
        for message in messages:
            change = _to_change(message)
            self._at[message.partitionId] = message.offset + 1
            yield change
        self._at = _offsets(page.positions)
