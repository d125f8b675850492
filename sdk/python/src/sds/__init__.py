"""The Python client of SDS. Start with Client."""

from .bulk import BulkWriter
from .client import Client
from .conditions import Condition, Filter, compare, exists, not_exists, quote_name, where
from .config import Config
from .errors import (
    ConditionFailedError,
    ConflictError,
    DeniedError,
    ExistsError,
    InternalError,
    InvalidError,
    JobFailedError,
    NotFoundError,
    OutcomeUnknownError,
    QuotaExceededError,
    SdsError,
    SnapshotTooOldError,
    TableUnavailableError,
    ThrottledError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
    UnsupportedError,
)
from .jobs import Job
from .operations import Get, Increment, Operation, Put, Remove, Result
from .scan import Page, Query
from .spec import Desc, IndexSpec, StreamSpec, TableChange, TableSpec
from .sql import Rows
from .stream import Change, StreamReader
from .table import Table
from .transaction import Transaction
from .values import Record, Value, float32

__all__ = [
    "BulkWriter",
    "Change",
    "Client",
    "Condition",
    "ConditionFailedError",
    "Config",
    "ConflictError",
    "DeniedError",
    "Desc",
    "ExistsError",
    "Filter",
    "Get",
    "Increment",
    "IndexSpec",
    "InternalError",
    "InvalidError",
    "Job",
    "JobFailedError",
    "NotFoundError",
    "Operation",
    "OutcomeUnknownError",
    "Page",
    "Put",
    "Query",
    "QuotaExceededError",
    "Record",
    "Remove",
    "Result",
    "Rows",
    "SdsError",
    "SnapshotTooOldError",
    "StreamReader",
    "StreamSpec",
    "Table",
    "TableChange",
    "TableSpec",
    "TableUnavailableError",
    "ThrottledError",
    "TooLargeError",
    "Transaction",
    "UnauthenticatedError",
    "UnavailableError",
    "UnsupportedError",
    "Value",
    "compare",
    "exists",
    "float32",
    "not_exists",
    "quote_name",
    "where",
]
