"""The definition of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .errors import ExistsError, InvalidError
from .idl.schema import ttypes as wire
from .idl.table.ttypes import DataType
from .operations import names


@dataclass(frozen=True)
class Desc:
    """A descending part of a key. A plain name is an ascending one."""

    attribute: str


Key: TypeAlias = Sequence[str | Desc]


@dataclass(frozen=True)
class IndexSpec:
    key: Key
    kind: Literal["eager", "lazy", "immutable", "global"] = "eager"
    projections: Sequence[str] = ()
    unique: bool = False
    group: Key = ()
    """Only a global index has a group of its own, which may be hashed."""
    hashed: bool = False


@dataclass(frozen=True)
class StreamSpec:
    view: Literal["record_image", "mutate_log", "keys_only"] = "record_image"
    attributes: Sequence[str] = ()
    """Those that are tracked. None means all."""
    retention_seconds: int = 0
    """0 is a day."""


@dataclass(frozen=True)
class TableSpec:
    attributes: Mapping[str, str]
    """The type of each, such as "string", "int64" or "binary_set"."""
    primary: Key
    group: Key = ()
    hashed: bool = False
    indexes: Mapping[str, IndexSpec] = field(default_factory=dict)
    streams: Mapping[str, StreamSpec] = field(default_factory=dict)
    transactional: bool = False
    ttl_seconds: int = 0
    """0 is for ever."""
    read_units: int = 0
    """A second's capacity units. 0 is no quota of the table's own."""
    write_units: int = 0
    pre_splits: int = 1


@dataclass(frozen=True, kw_only=True)
class TableChange:
    """What Client.alter_table does. Everything that it leaves out stays."""

    add_attributes: Mapping[str, str] = field(default_factory=dict)
    drop_attributes: Sequence[str] = ()
    add_indexes: Mapping[str, IndexSpec] = field(default_factory=dict)
    drop_indexes: Sequence[str] = ()
    add_streams: Mapping[str, StreamSpec] = field(default_factory=dict)
    drop_streams: Sequence[str] = ()
    transactional: bool | None = None
    ttl_seconds: int | None = None
    read_units: int | None = None
    write_units: int | None = None


def _to_enum(enum: Any, word: str) -> Any:
    if word.upper() not in enum._NAMES_TO_VALUES:
        raise InvalidError(f"{word!r} is not one of {', '.join(enum._NAMES_TO_VALUES).lower()}")
    return enum._NAMES_TO_VALUES[word.upper()]


def word(enum: Any, value: int) -> Any:
    return enum._VALUES_TO_NAMES.get(value, str(value)).lower()


def _to_key(key: Key) -> list[Any]:
    if isinstance(key, str):
        raise InvalidError(f"a key is a list of attributes, such as [{key!r}]")
    return [wire.KeySpec(part.attribute, False) if isinstance(part, Desc) else wire.KeySpec(part, True) for part in key]


def _from_key(key: list[Any] | None) -> Key:
    return [part.attribute if part.asc else Desc(part.attribute) for part in key or []]


def _to_group(group: Key, hashed: bool) -> Any:
    if hashed and not group:
        raise InvalidError("only an entity group can be hashed")
    return wire.EntityGroupSpec(_to_key(group), hashed) if group else None


def _from_group(group: Any) -> dict[str, Any]:
    return {"group": _from_key(group.attributes), "hashed": group.enableHash} if group else {}


def _drop(kind: str, dropped: Sequence[str], *places: dict[str, Any]) -> None:
    for name in names(dropped) or []:
        if all(place.pop(name, None) is None for place in places):
            raise InvalidError(f"the table has no {kind} {name!r}")


def _check_new(kind: str, added: Mapping[str, object], *places: dict[str, Any]) -> None:
    for name in added:
        if any(name in place for place in places):
            raise ExistsError(f"the table already has the {kind} {name!r}")


def apply_change(schema: Any, change: TableChange) -> Any:
    """Edits a TableSchema, and returns the protocol's TableSpec with it."""
    attributes = schema.attributes = schema.attributes or {}
    local = schema.secondaryIndexes = schema.secondaryIndexes or {}
    across = schema.globalSecondaryIndexes = schema.globalSecondaryIndexes or {}
    streams = schema.streams = schema.streams or {}
    _check_new("attribute", change.add_attributes, attributes)
    _check_new("index", change.add_indexes, local, across)
    _check_new("stream", change.add_streams, streams)
    _drop("attribute", change.drop_attributes, attributes)
    _drop("index", change.drop_indexes, local, across)
    _drop("stream", change.drop_streams, streams)
    attributes |= {name: _to_enum(DataType, kind) for name, kind in change.add_attributes.items()}
    for name, x in change.add_indexes.items():
        key, projections, group = _to_key(x.key), names(x.projections), _to_group(x.group, x.hashed)
        if x.kind == "global":
            across[name] = wire.GlobalSecondaryIndexSpec(group, key, projections, unique=x.unique)
        elif group:
            raise InvalidError(f"index {name!r} has a group of its own, so its kind must be global")
        else:
            local[name] = wire.LocalSecondaryIndexSpec(
                key, projections, _to_enum(wire.SecondaryIndexConsistencyMode, x.kind), x.unique
            )
    for name, s in change.add_streams.items():
        streams[name] = wire.StreamSpec(
            True, _to_enum(wire.StreamViewType, s.view), names(s.attributes), s.retention_seconds
        )
    schema.ttl, schema.enableTransaction = change.ttl_seconds, change.transactional
    throughput = wire.ProvisionThroughput(change.read_units, change.write_units)
    return wire.TableSpec(schema, wire.TableMetadata(throughput=throughput))


def to_wire(spec: TableSpec) -> Any:
    schema = wire.TableSchema(
        entityGroup=_to_group(spec.group, spec.hashed), primaryIndex=_to_key(spec.primary), preSplits=spec.pre_splits
    )
    contents = TableChange(
        add_attributes=spec.attributes,
        add_indexes=spec.indexes,
        add_streams=spec.streams,
        transactional=spec.transactional or None,
        ttl_seconds=spec.ttl_seconds,
        read_units=spec.read_units,
        write_units=spec.write_units,
    )
    return apply_change(schema, contents)


def from_wire(spec: Any) -> TableSpec:
    schema, throughput = spec.schema, spec.metadata.throughput or wire.ProvisionThroughput()
    indexes = {
        name: IndexSpec(
            _from_key(x.indexSchema),
            word(wire.SecondaryIndexConsistencyMode, x.consistencyMode),
            x.projections or (),
            x.unique,
        )
        for name, x in (schema.secondaryIndexes or {}).items()
    } | {
        name: IndexSpec(
            _from_key(x.indexPrimaryKey), "global", x.projections or (), x.unique, **_from_group(x.indexEntityGroup)
        )
        for name, x in (schema.globalSecondaryIndexes or {}).items()
    }
    return TableSpec(
        attributes={name: word(DataType, kind) for name, kind in schema.attributes.items()},
        primary=_from_key(schema.primaryIndex),
        **_from_group(schema.entityGroup),
        indexes=indexes,
        streams={
            name: StreamSpec(word(wire.StreamViewType, s.viewType), s.attributes or (), s.retention or 0)
            for name, s in (schema.streams or {}).items()
        },
        transactional=bool(schema.enableTransaction),
        ttl_seconds=max(schema.ttl, 0),
        read_units=throughput.readCapacity or 0,
        write_units=throughput.writeCapacity or 0,
        pre_splits=schema.preSplits,
    )
