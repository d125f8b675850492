"""Queries in SQL."""

from dataclasses import dataclass

from .idl.table.ttypes import SqlRequest
from .rpc import Rpc
from .values import Fields, Record, from_datums, to_record


@dataclass(frozen=True)
class Rows:
    """The answer to a query. A row leaves out the columns that are NULL."""

    columns: list[str]
    rows: list[Record]
    records_read: int


def run_sql(rpc: Rpc, statement: str, parameters: Fields) -> Rows:
    request = SqlRequest(statement, to_record(parameters))
    answer = rpc.query(lambda t: t.sql(request))
    return Rows(answer.columns, [from_datums(row) for row in answer.rows], answer.recordsRead)
