"""Conditions on writes, and filters on scans."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

from .errors import InvalidError
from .idl.table.ttypes import OperatorType, SimpleCondition
from .values import Scalar, to_datum


@dataclass(frozen=True)
class Condition:
    """Guards a put or a remove. It comes from exists, not_exists, compare or where."""

    simple: Any = None
    text: str | None = None


class Filter(Condition):
    """An expression in the filter language. It comes from where."""


def exists() -> Condition:
    """Holds if the record exists."""
    return Condition(SimpleCondition(rowExist=True))


def not_exists() -> Condition:
    """Holds if the record does not exist."""
    return Condition(SimpleCondition(rowExist=False))


# The protocol has the stored value on the right.
_MIRRORED = {
    "==": OperatorType.EQUAL,
    "!=": OperatorType.NOT_EQUAL,
    "<": OperatorType.GREATER,
    "<=": OperatorType.GREATER_OR_EQUAL,
    ">": OperatorType.LESS,
    ">=": OperatorType.LESS_OR_EQUAL,
}


def compare(attribute: str, operator: Literal["==", "!=", "<", "<=", ">", ">="], value: Scalar) -> Condition:
    """compare("stock", ">", 0) holds while the stored stock is above 0. With nothing stored, only != holds."""
    if operator not in _MIRRORED:
        raise InvalidError(f"{operator!r} is not one of {' '.join(_MIRRORED)}")
    return Condition(SimpleCondition(_MIRRORED[operator], attribute, to_datum(attribute, value)))


_QUOTED_OR_PLACEHOLDER = re.compile(r"'[^']*'?|\[(?:[^\]]|\]\])*\]?|\?")


def where(expression: str, *arguments: bool | int | float | str) -> Filter:
    """Puts the arguments, quoted, in the places of the question marks: where("item == ?", item)."""
    places = _QUOTED_OR_PLACEHOLDER.findall(expression).count("?")
    if places != len(arguments):
        raise InvalidError(f"the filter has {places} placeholders (?) but {len(arguments)} arguments")
    literals = map(_literal, arguments)
    return Filter(text=_QUOTED_OR_PLACEHOLDER.sub(lambda m: f"({next(literals)})" if m[0] == "?" else m[0], expression))


def quote_name(attribute: str) -> str:
    """Spells any attribute's name for a filter."""
    return "[" + attribute.replace("]", "]]") + "]"


def _literal(value: object) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case int():
            return str(int(value))
        case float() if math.isfinite(value):
            return repr(float(value))
        case str():
            return "'" + value.replace("'", "''") + "'"
    raise InvalidError("an argument of a filter must be a bool, a finite number or a str")
