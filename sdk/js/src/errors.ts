// What a call can throw.
import { ErrorCode, SNAPSHOT_TOO_OLD, WRITE_CONFLICT, type ServiceException } from "./idl.gen.js";

interface Details {
  code?: number;
  callId?: string;
  retryAfterMs?: number;
  cause?: unknown;
}

/** The base of every error of this package. */
export class SdsError extends Error {
  /** The protocol's error code, or 0 if the server sent none. */
  readonly code: number;
  /** Names the call in the server's log. */
  readonly callId: string;
  /** How soon a quota will have room. */
  readonly retryAfterMs: number;

  constructor(message: string, { code = 0, callId = "", retryAfterMs = 0, ...options }: Details = {}) {
    super(message, options);
    [this.name, this.code, this.callId, this.retryAfterMs] = [new.target.name, code, callId, retryAfterMs];
  }
}

/** A table, or something else that the call names, does not exist. */
export class NotFoundError extends SdsError {}
/** A name, or a key of a unique index, is taken. */
export class ExistsError extends SdsError {}
/** A write was not made because its condition did not hold. */
export class ConditionFailedError extends SdsError {}
/** An argument or a setting is bad. */
export class InvalidError extends SdsError {}
/** A request, key or batch is past its limit. */
export class TooLargeError extends SdsError {}
/** The table or its organisation has no space left. */
export class QuotaExceededError extends SdsError {}
/** The rate stayed too high until the timeout. Nothing was written. */
export class ThrottledError extends SdsError {}
/** The server or its storage could not be reached. Nothing was written. */
export class UnavailableError extends SdsError {}
/** The table is disabled or being changed, or the index is being built. */
export class TableUnavailableError extends SdsError {}
/** Other writes kept coming before the transaction. Nothing was written. */
export class ConflictError extends SdsError {}
/** The snapshot of a transaction or scan, or the position in a stream, is no longer kept. */
export class SnapshotTooOldError extends SdsError {}
/** The endpoint does not offer the call. */
export class UnsupportedError extends SdsError {}
/** The key is missing, unknown or expired. */
export class UnauthenticatedError extends SdsError {}
/** The key lacks the permission. */
export class DeniedError extends SdsError {}
/** A read failed within the server. */
export class InternalError extends SdsError {}
/** A job failed or was cancelled. */
export class JobFailedError extends SdsError {}
/** A write may have been applied, or may still be. */
export class OutcomeUnknownError extends SdsError {}

/** @internal The server's certificate was refused, which waiting does not mend. */
export class UntrustedError extends UnavailableError {}

const BY_CODE: Record<number, typeof SdsError> = {
  [ErrorCode.SERVICE_UNAVAILABLE]: UnavailableError,
  [ErrorCode.REQUEST_TIMEOUT]: UnavailableError,
  [ErrorCode.UNKNOWN]: OutcomeUnknownError,
  [ErrorCode.ACCESS_DENIED]: DeniedError,
  [ErrorCode.VALIDATION_FAILED]: InvalidError,
  [ErrorCode.BAD_REQUEST]: InvalidError,
  [ErrorCode.SIZE_EXCEED]: TooLargeError,
  [ErrorCode.REQUEST_TOO_LARGE]: TooLargeError,
  [ErrorCode.QUOTA_EXCEED]: QuotaExceededError,
  [ErrorCode.THROUGHPUT_EXCEED]: ThrottledError,
  [ErrorCode.RESOURCE_NOT_FOUND]: NotFoundError,
  [ErrorCode.RESOURCE_ALREADY_EXISTS]: ExistsError,
  [ErrorCode.RESOURCE_UNAVAILABLE]: TableUnavailableError,
  [ErrorCode.UNSUPPORTED_VERSION]: UnsupportedError,
  [ErrorCode.UNSUPPORTED_OPERATION]: UnsupportedError,
  [ErrorCode.UNSUPPORTED_TPROTOCOL]: UnsupportedError,
  [ErrorCode.INVALID_AUTH]: UnauthenticatedError,
  [ErrorCode.CLOCK_TOO_SKEWED]: UnauthenticatedError,
};
const BY_DETAILS = new Map([
  [WRITE_CONFLICT, ConflictError],
  [SNAPSHOT_TOO_OLD, SnapshotTooOldError],
]);

/** @internal */
export function fromException({
  errorCode = 0,
  errorMessage,
  details = "",
  callId,
  retryAfterMs,
}: ServiceException): SdsError {
  const Kind = BY_DETAILS.get(details) ?? BY_CODE[errorCode] ?? InternalError;
  return new Kind((errorMessage ?? details) + (callId ? ` (call ${callId})` : ""), {
    code: errorCode,
    callId,
    retryAfterMs,
  });
}
