"""engines.py ENGINE SOURCE COPY FOREIGN reads the Parquet below SOURCE with duckdb or spark.

It prints the column types, and then each row, as JSON. It writes the rows to COPY, and one of
types that SDS does not have to FOREIGN.
"""

import base64
import json
import math
import sys
from typing import Any

FOREIGN = (
    "SELECT 1 AS id, CAST('-12345678901234567890.120' AS DECIMAL(30, 3)) AS amount,"
    " CAST('-12.50' AS DECIMAL(8, 2)) AS price, DATE '2025-03-01' AS day,"
    " CAST('2025-03-01 08:30:00.123456+00:00' AS {instant}) AS instant"
)


def plain(value: object) -> object:
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, list):
        return [plain(member) for member in value]
    return value


def with_duckdb(source: str, copy: str, foreign: str) -> tuple[dict[str, str], list[Any]]:
    import duckdb

    table = duckdb.read_parquet(f"{source}/**/*.parquet", union_by_name=True)
    table.write_parquet(copy)
    duckdb.sql(FOREIGN.format(instant="TIMESTAMPTZ")).write_parquet(foreign)
    return dict(zip(table.columns, map(str, table.types), strict=True)), table.fetchall()


def with_spark(source: str, copy: str, foreign: str) -> tuple[dict[str, str], list[Any]]:
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    table = spark.read.options(mergeSchema=True, recursiveFileLookup=True).parquet(source)
    table.write.parquet(copy)
    spark.sql(FOREIGN.format(instant="TIMESTAMP")).write.parquet(foreign)
    return dict(table.dtypes), table.collect()


types, rows = {"duckdb": with_duckdb, "spark": with_spark}[sys.argv[1]](*sys.argv[2:])
print(json.dumps(types))
for row in rows:
    print(json.dumps({k: plain(v) for k, v in zip(types, row, strict=True) if v is not None}))
