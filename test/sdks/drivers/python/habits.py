"""Leaves a bulk writer in ways that are no Exception."""

import contextlib
import sys
from collections.abc import Generator

import sds

table = sds.Client().create_table("t", sds.TableSpec({"id": "int64"}, primary=["id"]))


def written() -> Generator[None, None, None]:
    with table.bulk_writer() as writer:
        writer.put({"id": 1})
        yield


abandoned = written()
next(abandoned)
abandoned.close()
with contextlib.suppress(SystemExit), table.bulk_writer() as last:
    last.put({"id": 2})
    sys.exit()
print([record["id"] for record in table.scan()])
