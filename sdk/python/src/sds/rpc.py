"""Calls of the generated clients, tried again for as long as that is safe."""

import enum
import random
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TApplicationException
from thrift.transport.TTransport import TMemoryBuffer

from . import errors
from .config import Config
from .http import Http, UntrustedError
from .idl.admin import AdminService
from .idl.base.constants import ADMIN_SERVICE_PATH, TABLE_SERVICE_PATH
from .idl.base.ttypes import ErrorCode, ServiceException
from .idl.table import TableService

T = TypeVar("T")

REPEAT_SECONDS = 300
"""Half of the time for which a server knows a token."""
_LEAST_ATTEMPT_SECONDS = 0.25
_ADMIN_READS = re.compile(r"get|list|find|describe|read|count|query|verifyBackup")


class Access(enum.Enum):
    READ = enum.auto()
    WRITE = enum.auto()
    WRITE_WITH_TOKENS = enum.auto()


class Pacer:
    """Makes jittered pauses that double."""

    def __init__(self, first: float = 0.025, most: float = 2) -> None:
        self._ceiling, self._most = first, most

    def next(self, least: float = 0) -> float:
        # A quota saves up only one second, so longer pauses than it asks for would waste it.
        ceiling = min(self._ceiling, 0.4) if least else self._ceiling
        self._ceiling = min(2 * self._ceiling, self._most)
        return max(least * random.uniform(1, 1.1), ceiling * random.uniform(0.5, 1))


class _Exchange:
    """The transport of one attempt. A generated client writes to it, and flush fetches the reply."""

    def __init__(self, post: Callable[[bytes], bytes]) -> None:
        self._post, self._request = post, bytearray()
        self.write = self._request.extend
        self.reply = TBinaryProtocolAccelerated(TMemoryBuffer())
        self.method = ""

    def flush(self) -> None:
        if self.method:
            raise errors.OutcomeUnknownError("the function has made one call, and may not make another")
        body = bytes(self._request)
        self.method = TBinaryProtocolAccelerated(TMemoryBuffer(body)).readMessageBegin()[0]
        self.reply.trans = TMemoryBuffer(self._post(body))

    def run(self, service: Any, call: Callable[[Any], T]) -> T:
        try:
            return call(service.Client(self.reply, TBinaryProtocolAccelerated(self)))
        except errors.SdsError:
            raise
        except ServiceException as e:
            raise errors.from_exception(e) from None
        except Exception as e:
            if not self.method:
                raise errors.InvalidError(f"cannot encode the request: {e!r}") from e
            if isinstance(e, TApplicationException) and e.type == TApplicationException.UNKNOWN_METHOD:
                raise errors.UnsupportedError(f"the server does not offer {self.method}") from None
            raise errors.OutcomeUnknownError(f"cannot read the reply: {e!r}") from e


class Rpc:
    def __init__(self, config: Config) -> None:
        if not config.timeout > 0 or config.max_attempts < 1:
            raise errors.InvalidError("timeout and max_attempts must be positive")
        self.config, self.http = config, Http(config)

    def table(self, access: Access, call: Callable[[Any], T]) -> T:
        # A reply that never comes must leave time for a repeat.
        shared = access is not Access.WRITE and self.config.max_attempts > 1
        return self._retry(
            TABLE_SERVICE_PATH, TableService, call, lambda _: access, self.config.timeout / (3 if shared else 1)
        )

    def query(self, call: Callable[[Any], T]) -> T:
        """A read that may take the whole timeout."""
        return self._retry(TABLE_SERVICE_PATH, TableService, call, lambda _: Access.READ, self.config.timeout)

    def admin(self, call: Callable[[Any], T]) -> T:
        def access_of(method: str) -> Access:
            return Access.READ if _ADMIN_READS.match(method) else Access.WRITE

        return self._retry(ADMIN_SERVICE_PATH, AdminService, call, access_of, self.config.timeout)

    def _retry(
        self, path: str, service: Any, call: Callable[[Any], T], access_of: Callable[[str], Access], each: float
    ) -> T:
        began = time.monotonic()
        deadline, pacer, failures, doubted = began + self.config.timeout, Pacer(), 0, False

        def post(body: bytes) -> bytes:
            return self.http.post(path, body, max(min(each, deadline - time.monotonic()), 0.001))

        while True:
            exchange = _Exchange(post)
            try:
                return exchange.run(service, call)
            except errors.SdsError as e:
                error = e
            access = access_of(exchange.method)
            unanswered = isinstance(error, errors.OutcomeUnknownError | errors.InternalError)
            doubted |= unanswered and access is not Access.READ
            if access is Access.WRITE_WITH_TOKENS:  # an earlier part of a batch may have carried them too
                deadline = min(deadline, began + REPEAT_SECONDS)
            again = access is not Access.WRITE if unanswered else _was_turned_away(error)
            failures += not isinstance(error, errors.ThrottledError)
            pause = pacer.next(error.retry_after)
            if (
                not again
                or max(failures, 1) >= self.config.max_attempts
                or time.monotonic() + pause > deadline - _LEAST_ATTEMPT_SECONDS
            ):
                raise _verdict(error, doubted)
            time.sleep(pause)


def _was_turned_away(error: errors.SdsError) -> bool:
    passing = isinstance(error, errors.UnavailableError | errors.ThrottledError) and not isinstance(
        error, UntrustedError
    )
    return passing or error.code == ErrorCode.CLOCK_TOO_SKEWED


def _verdict(error: errors.SdsError, doubted: bool) -> errors.SdsError:
    """Once a copy of a write may have landed, only a conflict shows that none has."""
    verdict: errors.SdsError
    if doubted and not isinstance(error, errors.ConflictError):
        verdict = errors.OutcomeUnknownError(f"the write may have been applied: {error}", code=error.code)
    elif isinstance(error, errors.OutcomeUnknownError):
        verdict = errors.UnavailableError(str(error), code=error.code)
    else:
        return error
    verdict.call_id, verdict.__cause__ = error.call_id, error
    return verdict
