"""One signed request over a pool of connections."""

import base64
import hashlib
import hmac
import re
import ssl
import time

import urllib3

from . import errors
from .config import Config
from .idl.base.constants import HK_ERROR_CODE_HEADER, MAX_CONTENT_SIZE, THRIFT_BINARY_HEADER
from .idl.base.ttypes import ErrorCode

_MAX_REPLY_BYTES = 32 << 20
_CONNECT_SECONDS = 3
_IDLE_CONNECTIONS = 64

# The statuses with which a proxy turns a request away.
_STATUS_CODES = {
    400: ErrorCode.BAD_REQUEST,
    401: ErrorCode.INVALID_AUTH,
    403: ErrorCode.ACCESS_DENIED,
    412: ErrorCode.CLOCK_TOO_SKEWED,
    413: ErrorCode.REQUEST_TOO_LARGE,
    429: ErrorCode.THROUGHPUT_EXCEED,
}


class UntrustedError(errors.UnavailableError):
    """The server's certificate was refused, which waiting does not mend."""


class Http:
    """Raises OutcomeUnknownError for any request that may have run, and never sends one twice."""

    def __init__(self, config: Config) -> None:
        self._config, self._endpoint, self._clock_offset = config, config.endpoint.rstrip("/"), 0.0
        if not re.fullmatch(r"https?://[^/?#@\s]+", self._endpoint):
            raise errors.InvalidError("the endpoint must be an http or https URL without a path or a user")
        if not re.fullmatch(r"[!-~]+", config.key_id) or not config.secret:
            raise errors.InvalidError("a key needs an id of printable ASCII characters, and a secret")
        try:
            trust = ssl.create_default_context(cafile=config.ca_file)
        except OSError as e:
            raise errors.InvalidError(f"cannot read the CA file {config.ca_file}: {e}") from e
        self._pool = urllib3.PoolManager(maxsize=_IDLE_CONNECTIONS, ssl_context=trust, retries=False)

    def close(self) -> None:
        self._pool.clear()

    def post(self, path: str, body: bytes, seconds: float) -> bytes:
        if len(body) > MAX_CONTENT_SIZE:
            raise errors.TooLargeError(f"the request has {len(body)} bytes; the limit is {MAX_CONTENT_SIZE}")
        try:
            response = self._pool.urlopen(
                "POST",
                self._endpoint + path,
                body=body,
                headers=self._sign(path, body, seconds),
                timeout=urllib3.Timeout(total=seconds, connect=_CONNECT_SECONDS),
                redirect=False,
                preload_content=False,
            )
            reply = response.read(_MAX_REPLY_BYTES + 1)
        except urllib3.exceptions.ConnectTimeoutError as e:  # a refused connection is one too
            raise errors.UnavailableError(f"cannot connect to {self._endpoint}: {e.args[-1]}") from e
        except urllib3.exceptions.HTTPError as e:
            if e.args and isinstance(e.args[0], ssl.SSLCertVerificationError):
                raise UntrustedError(f"the certificate of {self._endpoint} is not trusted: {e}") from e
            raise errors.OutcomeUnknownError(f"no answer from {self._endpoint}: {e}") from e
        if len(reply) > _MAX_REPLY_BYTES:
            response.close()
            raise errors.OutcomeUnknownError(f"the reply has more than {_MAX_REPLY_BYTES} bytes")
        if response.status != 200:
            raise self._refusal(response, reply)
        return reply

    def _sign(self, path: str, body: bytes, seconds: float) -> dict[str, str]:
        signed = {  # in the order of their names
            "x-xiaomi-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-xiaomi-request-timeout": str(max(int(seconds * 1000), 1)),
            "x-xiaomi-timestamp": str(int(time.time() + self._clock_offset)),
        }
        text = "\n".join(
            ["POST", "", THRIFT_BINARY_HEADER, "", *(f"{name}:{value}" for name, value in signed.items()), path]
        )
        signature = base64.b64encode(hmac.digest(self._config.secret.encode(), text.encode(), "sha256")).decode()
        authorization = f"SDS-HMAC-SHA256 {self._config.key_id}:{signature}"
        return signed | {
            "Content-Type": THRIFT_BINARY_HEADER,
            "User-Agent": "sds-python",
            "Authorization": authorization,
        }

    def _refusal(self, response: urllib3.BaseHTTPResponse, reply: bytes) -> errors.SdsError:
        def number(header: str) -> int:
            value = response.headers.get(header, "")
            return int(value) if value.isdecimal() else 0

        message = f"HTTP {response.status}"
        if response.headers.get("Content-Type", "").startswith("text/plain"):
            message = f"{reply[:1024].decode(errors='replace').strip()} ({message})"
        code = number(HK_ERROR_CODE_HEADER) or _STATUS_CODES.get(response.status)
        if code == ErrorCode.CLOCK_TOO_SKEWED and number("X-Xiaomi-Timestamp"):
            self._clock_offset = number("X-Xiaomi-Timestamp") - time.time()
        if code:
            return errors.from_code(code, message, number("Retry-After"))
        if 300 <= response.status < 500:
            return errors.UnsupportedError(f"{self._endpoint} does not answer like an SDS server: {message}")
        return errors.OutcomeUnknownError(message)
