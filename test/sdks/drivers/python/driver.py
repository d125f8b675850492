"""Runs the steps of the shared scenarios with the Python SDK. See ../../doc.go."""

import dataclasses
import json
import struct
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any

import sds
from sds.idl.schema.ttypes import TableState

Step = dict[str, Any]


def decode(tagged: dict[str, Any]) -> Any:
    match tagged:
        case {"$int": digits}:
            return int(digits)
        case {"$float": bits}:
            return struct.unpack(">d", bytes.fromhex(bits))[0]
        case {"$bytes": digits}:
            return bytes.fromhex(digits)
        case {"$set": members}:
            return set(members)
    return tagged


def encode(value: Any) -> Any:
    match value:
        case bool() | str() | None:
            return value
        case int():
            return {"$int": str(value)}
        case float():
            return {"$float": struct.pack(">d", value).hex()}
        case bytes():
            return {"$bytes": value.hex()}
        case set():
            return {"$set": [encode(member) for member in value]}
        case dict():
            return {name: encode(member) for name, member in value.items()}
        case sds.Desc():
            return "-" + value.attribute
        case list() | tuple():
            return [encode(member) for member in value]
    return {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}


def condition(step: Step) -> sds.Condition | None:
    if "exists" in step:
        return sds.exists() if step["exists"] else sds.not_exists()
    if "compare" in step:
        return sds.compare(*step["compare"])
    return sds.where(*step["where"]) if "where" in step else None


def operation(step: Step) -> sds.Operation:
    match step["do"]:
        case "put":
            return sds.Put(step["record"], condition(step))
        case "remove":
            return sds.Remove(step["key"], condition(step), step.get("attributes"))
        case "increment":
            return sds.Increment(step["key"], step["by"])
    return sds.Get(step["key"], step.get("attributes"))


def query(step: Step) -> Any:
    given = {name: step[name] for name in sds.Query.__annotations__ if name in step}
    return given | {"filter": condition(step)}


def settings(given: Step) -> Step:
    """Converts a spec or a change."""

    def convert(name: str, value: Any) -> Any:
        if name in ("primary", "group", "key"):
            return [sds.Desc(part[1:]) if part.startswith("-") else part for part in value]
        if name in ("indexes", "add_indexes"):
            return {index: sds.IndexSpec(**settings(spec)) for index, spec in value.items()}
        if name in ("streams", "add_streams"):
            return {stream: sds.StreamSpec(**spec) for stream, spec in value.items()}
        return value

    return {name: convert(name, value) for name, value in given.items()}


class Driver:
    client: sds.Client

    def run(self, step: Step) -> Any:
        if step["do"] == "connect":
            given = {name: step[name] for name in ("endpoint", "key_id", "secret", "ca_file", "max_attempts")}
            self.client = sds.Client(sds.Config(**given, timeout=step["timeout_ms"] / 1000))
            return None
        table = self.client.table(step.get("table", ""))
        match step["do"]:
            case "get":
                return table.get(step["key"], step.get("attributes"))
            case "put":
                return table.put(step["record"], condition(step))
            case "remove":
                return table.remove(step["key"], condition(step), step.get("attributes"))
            case "increment":
                return table.increment(step["key"], step["by"])
            case "batch":
                return table.batch(map(operation, step["steps"]))
            case "group_batch":
                return table.group_batch(map(operation, step["steps"]))
            case "atomic_batch":
                return self.client.atomic_batch((self.client.table(s["table"]), operation(s)) for s in step["steps"])
            case "scan":
                return list(table.scan(**query(step)))
            case "page":
                return table.scan_page(**query(step))
            case "count":
                return table.count(**query(step))
            case "drain":
                return sum(
                    1 if record["id"] == place else -(10**9) for place, record in enumerate(table.scan(**query(step)))
                )
            case "share":
                with ThreadPoolExecutor(8) as pool:
                    return len(
                        set(pool.map(lambda _: table.increment(step["key"], {"n": 1})["n"], range(step["times"])))
                    )
            case "misuse":
                return misuse(table)
            case "bulk":
                return bulk(table, step["steps"])
            case "changes":
                return changes(table.stream(step["stream"], step.get("positions")), step)
            case "transact":
                return self.transact(step["steps"])
        return self.administer(table.name, step)

    def transact(self, steps: list[Step]) -> Step:
        attempts = 0

        def work(tx: sds.Transaction) -> list[Any]:
            nonlocal attempts
            attempts += 1
            read: list[Any] = []
            for step in steps:
                table = self.client.table(step["table"])
                match step["do"]:
                    case _ if step.get("outside"):
                        if attempts == 1:
                            self.run(step)
                    case "get":
                        read.append(tx.get(table, step["key"]))
                    case "get_for_update":
                        read.append(tx.get_for_update(table, step["key"]))
                    case "scan":
                        read.append(list(tx.scan(table, **query(step))))
                    case "put":
                        tx.put(table, step["record"], condition(step))
                    case "remove":
                        tx.remove(table, step["key"])
                    case "increment":
                        tx.increment(table, step["key"], step["by"])
            return read

        return {"read": self.client.transact(work), "attempts": attempts}

    def administer(self, table: str, step: Step) -> Any:
        client = self.client
        match step["do"]:
            case "create":
                client.create_table(table, sds.TableSpec(**settings(step["spec"])))
            case "describe":
                return client.describe_table(table)
            case "sql":
                answer = client.sql(step["statement"], step["record"])
                return [answer.columns, answer.rows, answer.records_read]
            case "list":
                return client.list_tables()
            case "alter":
                client.alter_table(table, sds.TableChange(**settings(step["change"])))
            case "rename":
                client.rename_table(table, step["to"])
            case "disable":
                client.disable_table(table)
            case "enable":
                client.enable_table(table)
            case "drop":
                client.drop_table(table)
            case "is_disabled":
                return client.admin(lambda a: a.getTableState(table)) == TableState.DISABLED
            case "verify":
                return client.verify_indexes(table)
            case "snapshot":
                client.take_snapshot(table, step["snapshot"])
            case "restore":
                client.restore_table(
                    table, step["to"], snapshot=step.get("snapshot"), dropped=step.get("dropped", False)
                )
            case "back_up":
                client.back_up(table, step["place"])
            case "restore_backup":
                client.restore_backup(step["place"], table)
            case other:
                raise ValueError(other)
        return None


def misuse(table: Any) -> list[int]:
    calls: list[Callable[[], object]] = [
        lambda: table.put({"id": 2**63}),
        lambda: table.put({"id": 1, "item": "\ud800"}),
        lambda: table.put({"id": 1, "tags": ["a"]}),
        lambda: table.put({"id": 1}, False),
        lambda: table.remove({"id": 1}, attributes="n"),
        lambda: table.scan(filter="n > 1"),
    ]
    accepted = [-1] if "hidden" in repr(sds.Config(key_id="id", secret="hidden")) else []
    for place, call in enumerate(calls):
        with suppress(sds.InvalidError):
            call()
            accepted.append(place)
    return accepted


def bulk(table: sds.Table, steps: list[Step]) -> list[Any]:
    skipped = []
    with table.bulk_writer() as writer:
        for step in steps:
            if step["do"] == "put":
                writer.put(step["record"])
            else:
                writer.remove(step["key"])
        while writer.pending:
            try:
                writer.flush()
            except (sds.InvalidError, sds.ExistsError):
                skipped.append(writer.skip())
    return skipped


def changes(reader: sds.StreamReader, step: Step) -> Step:
    if step.get("from_end"):
        reader.skip_to_end()
    taken = list(islice(reader.follow(), step["follow"]) if "follow" in step else reader.catch_up())
    return {"changes": taken, "positions": reader.positions}


def main() -> None:
    driver = Driver()
    for line in sys.stdin.buffer:
        try:
            answer = {"result": encode(driver.run(json.loads(line, object_hook=decode)))}
        except sds.SdsError as e:
            kind = next(kind for kind in type(e).__mro__ if kind.__name__ in sds.__all__)
            answer = {"error": kind.__name__, "message": str(e)}
        print(json.dumps(answer), flush=True)


main()
