"""What a call can raise."""

from typing import Any

from .idl.base.ttypes import ErrorCode
from .idl.table.constants import SNAPSHOT_TOO_OLD, WRITE_CONFLICT


class SdsError(Exception):
    """The base of every error of this package."""

    def __init__(self, message: str, *, code: int = 0, call_id: str = "", retry_after: float = 0) -> None:
        super().__init__(f"{message} (call {call_id})" if call_id else message)
        self.code = code
        """The protocol's error code, or 0 if the server sent none."""
        self.call_id = call_id
        """Names the call in the server's log."""
        self.retry_after = retry_after
        """The seconds after which a quota will have room."""


class NotFoundError(SdsError):
    """A table, or something else that the call names, does not exist."""


class ExistsError(SdsError):
    """A name, or a key of a unique index, is taken."""


class ConditionFailedError(SdsError):
    """A write was not made because its condition did not hold."""


class InvalidError(SdsError):
    """An argument or a setting is bad."""


class TooLargeError(SdsError):
    """A request, key or batch is past its limit."""


class QuotaExceededError(SdsError):
    """The table or its organisation has no space left."""


class ThrottledError(SdsError):
    """The rate stayed too high until the timeout. Nothing was written."""


class UnavailableError(SdsError):
    """The server or its storage could not be reached. Nothing was written."""


class TableUnavailableError(SdsError):
    """The table is disabled or being changed, or the index is being built."""


class ConflictError(SdsError):
    """Other writes kept coming before the transaction. Nothing was written."""


class SnapshotTooOldError(SdsError):
    """The snapshot of a transaction or scan, or the position in a stream, is no longer kept."""


class UnsupportedError(SdsError):
    """The endpoint does not offer the call."""


class UnauthenticatedError(SdsError):
    """The key is missing, unknown or expired."""


class DeniedError(SdsError):
    """The key lacks the permission."""


class InternalError(SdsError):
    """A read failed within the server."""


class JobFailedError(SdsError):
    """A job failed or was cancelled."""


class OutcomeUnknownError(SdsError):
    """A write may have been applied, or may still be."""


_BY_CODE: dict[int, type[SdsError]] = {
    ErrorCode.SERVICE_UNAVAILABLE: UnavailableError,
    ErrorCode.REQUEST_TIMEOUT: UnavailableError,
    ErrorCode.UNKNOWN: OutcomeUnknownError,
    ErrorCode.ACCESS_DENIED: DeniedError,
    ErrorCode.VALIDATION_FAILED: InvalidError,
    ErrorCode.BAD_REQUEST: InvalidError,
    ErrorCode.SIZE_EXCEED: TooLargeError,
    ErrorCode.REQUEST_TOO_LARGE: TooLargeError,
    ErrorCode.QUOTA_EXCEED: QuotaExceededError,
    ErrorCode.THROUGHPUT_EXCEED: ThrottledError,
    ErrorCode.RESOURCE_NOT_FOUND: NotFoundError,
    ErrorCode.RESOURCE_ALREADY_EXISTS: ExistsError,
    ErrorCode.RESOURCE_UNAVAILABLE: TableUnavailableError,
    ErrorCode.UNSUPPORTED_VERSION: UnsupportedError,
    ErrorCode.UNSUPPORTED_OPERATION: UnsupportedError,
    ErrorCode.UNSUPPORTED_TPROTOCOL: UnsupportedError,
    ErrorCode.INVALID_AUTH: UnauthenticatedError,
    ErrorCode.CLOCK_TOO_SKEWED: UnauthenticatedError,
}
_BY_DETAILS: dict[str, type[SdsError]] = {WRITE_CONFLICT: ConflictError, SNAPSHOT_TOO_OLD: SnapshotTooOldError}


def from_code(code: int, message: str, retry_after: float) -> SdsError:
    return _BY_CODE.get(code, InternalError)(message, code=code, retry_after=retry_after)


def from_exception(e: Any) -> SdsError:
    """Translates a ServiceException."""
    kind = _BY_DETAILS.get(e.details) or _BY_CODE.get(e.errorCode, InternalError)
    return kind(
        e.errorMessage or e.details, code=e.errorCode, call_id=e.callId or "", retry_after=(e.retryAfterMs or 0) / 1000
    )
