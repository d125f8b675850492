"""The operations of batches and transactions."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .conditions import Condition
from .errors import ConditionFailedError, InvalidError
from .idl.table import ttypes as wire
from .rpc import Access
from .values import Fields, Record, from_datums, to_key, to_record


@dataclass(frozen=True)
class Get:
    """Table.get in a batch."""

    key: Fields
    attributes: Sequence[str] | None = None


@dataclass(frozen=True)
class Put:
    """Table.put in a batch."""

    record: Fields
    condition: Condition | None = None


@dataclass(frozen=True)
class Remove:
    """Table.remove in a batch."""

    key: Fields
    condition: Condition | None = None
    attributes: Sequence[str] | None = None


@dataclass(frozen=True)
class Increment:
    """Table.increment in a batch."""

    key: Fields
    amounts: Mapping[str, int]


Operation: TypeAlias = Get | Put | Remove | Increment


@dataclass(frozen=True)
class Result:
    """The outcome of the operation at the same position."""

    held: bool
    """False only if its condition failed."""
    record: Record | None = None
    """What a get found, or the sums after an increment."""


def names(attributes: Sequence[str] | None) -> list[str] | None:
    if isinstance(attributes, str):
        raise InvalidError(f"give a list of attributes, such as [{attributes!r}]")
    return None if attributes is None else list(attributes)


def needs_token(op: Operation) -> bool:
    return isinstance(op, Increment) or is_conditional(op)


def is_conditional(op: Operation) -> bool:
    return isinstance(op, Put | Remove) and op.condition is not None


def access_of(ops: Sequence[Operation], tokens: bool) -> Access:
    if all(isinstance(op, Get) for op in ops):
        return Access.READ
    return Access.WRITE_WITH_TOKENS if tokens else Access.WRITE


def to_item(table: str, op: Operation, with_token: bool) -> Any:
    """Returns a BatchRequestItem, which shares nothing with op that could change."""
    token = secrets.token_urlsafe(16) if with_token else None
    guard = op.condition if isinstance(op, Put | Remove) and op.condition is not None else Condition()
    if not isinstance(guard, Condition):
        raise InvalidError("a condition must come from exists, not_exists, compare or where")
    match op:
        case Get():
            action, request = (
                wire.BatchOp.GET,
                wire.Request(getRequest=wire.GetRequest(table, to_key(op.key), names(op.attributes))),
            )
        case Put():
            put = wire.PutRequest(table, to_record(op.record), guard.simple, guard.text, token)
            action, request = wire.BatchOp.PUT, wire.Request(putRequest=put)
        case Remove():
            remove = wire.RemoveRequest(table, to_key(op.key), names(op.attributes), guard.simple, guard.text, token)
            action, request = wire.BatchOp.REMOVE, wire.Request(removeRequest=remove)
        case Increment():
            increment = wire.IncrementRequest(table, to_key(op.key), to_key(op.amounts), token)
            action, request = wire.BatchOp.INCREMENT, wire.Request(incrementRequest=increment)
        case _:
            raise InvalidError(f"a {type(op).__name__} is not a Get, Put, Remove or Increment")
    return wire.BatchRequestItem(action, request)


def found(result: Any) -> Record | None:
    """Reads a GetResult."""
    return None if result.item is None else from_datums(result.item)


def to_result(item: Any) -> Result:
    result = item.result
    if result.getResult is not None:
        return Result(True, found(result.getResult))
    if result.incrementResult is not None:
        return Result(True, from_datums(result.incrementResult.amounts))
    return Result((result.putResult or result.removeResult).success)


def atomic_results(reply: Any) -> list[Result]:
    results = [to_result(item) for item in reply.items]
    if not reply.applied:
        failed = ", ".join(str(i + 1) for i, result in enumerate(results) if not result.held)
        raise ConditionFailedError(f"the condition of operation {failed} did not hold, and nothing was written")
    return results
