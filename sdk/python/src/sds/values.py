"""Native values as the protocol's datums, and back."""

import struct
from collections.abc import Mapping, Set
from typing import Any, TypeAlias

from .errors import InvalidError, UnsupportedError
from .idl.table import ttypes as wire

Scalar: TypeAlias = bool | int | float | str | bytes
Value: TypeAlias = Scalar | Set[Scalar]
Record: TypeAlias = dict[str, Any]
"""A record as it is read. Each value is a Value."""
Fields: TypeAlias = Mapping[str, Value | None]
"""A record to write, in which None is left out; or a key."""

_T = wire.DataType
_FIELDS: dict[int, str] = {
    _T.BOOL: "boolValue",
    _T.INT8: "int8Value",
    _T.INT16: "int16Value",
    _T.INT32: "int32Value",
    _T.INT64: "int64Value",
    _T.FLOAT: "doubleValue",
    _T.DOUBLE: "doubleValue",
    _T.STRING: "stringValue",
    _T.BINARY: "binaryValue",
    _T.RAWBINARY: "binaryValue",
}
_TO_SET = _T.BOOL_SET - _T.BOOL
_FIELDS |= {kind + _TO_SET: name.replace("Value", "SetValue") for kind, name in _FIELDS.items() if kind != _T.RAWBINARY}


def float32(number: float) -> float:
    """Rounds a number so that it fits an attribute of type float. SDS itself never rounds."""
    return float(struct.unpack("f", struct.pack("f", number))[0])


def _scalar(value: object) -> tuple[int, Any]:
    """Gives the widest type of the value's kind, which the server narrows if nothing is lost."""
    match value:
        case bool():
            return _T.BOOL, value
        case int() if -(2**63) <= value < 2**63:
            return _T.INT64, value
        case int():
            raise InvalidError("the integer has more than 64 bits")
        case float():
            return _T.DOUBLE, value
        case str():
            return _T.STRING, value
        case bytes() | bytearray() | memoryview():
            return _T.BINARY, bytes(value)
    raise InvalidError(f"a {type(value).__name__} is not a bool, int, float, str or bytes, nor a set of those")


def _set(values: Set[object]) -> tuple[int, list[Any]]:
    typed = [_scalar(member) for member in values]
    kinds, members = {kind for kind, _ in typed}, [member for _, member in typed]
    if kinds == {_T.INT64, _T.DOUBLE} and all(isinstance(m, float) or float(m) == m for m in members):
        return _T.DOUBLE_SET, [float(m) for m in members]
    if len(kinds) > 1:
        raise InvalidError("the members of a set must have one type")
    return (kinds.pop() if kinds else _T.BOOL) + _TO_SET, members


def to_datum(name: str, value: object) -> Any:
    try:
        kind, content = _set(value) if isinstance(value, Set) else _scalar(value)
    except InvalidError as e:
        raise InvalidError(f"attribute {name!r}: {e}") from None
    return wire.Datum(kind, wire.Value(**{_FIELDS[kind]: content}))


def to_key(key: Fields) -> dict[str, Any]:
    return {name: to_datum(name, value) for name, value in key.items()}


def to_record(record: Fields) -> dict[str, Any]:
    return {name: to_datum(name, value) for name, value in record.items() if value is not None}


def from_datums(datums: dict[str, Any]) -> Record:
    record = {}
    for name, datum in datums.items():
        if datum.type not in _FIELDS:
            raise UnsupportedError(f"the type of attribute {name!r} needs a newer SDK")
        content = getattr(datum.value, _FIELDS[datum.type])
        record[name] = set(content) if datum.type >= _T.BOOL_SET else content
    return record
