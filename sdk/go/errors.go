package sds

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"sds/idl"
)

// The kinds of error, for [errors.Is].
var (
	// ErrRecordNotFound reports a get of a record that does not exist.
	ErrRecordNotFound = errors.New("record not found")
	// ErrTableNotFound reports a table that does not exist.
	ErrTableNotFound = errors.New("table not found")
	// ErrNotFound reports anything else that a call names and that does not exist, such
	// as an organisation, a key, a stream or a snapshot. It matches a missing table too.
	ErrNotFound = errors.New("not found")
	// ErrConditionFailed reports a write that was not made because its condition did not hold.
	ErrConditionFailed = errors.New("condition failed")
	// ErrExists reports a name that is taken, or a value that is taken in a unique index.
	ErrExists = errors.New("already exists")
	// ErrInvalid reports a bad argument, or a value that does not fit its attribute or Go field.
	ErrInvalid = errors.New("invalid request")
	// ErrTooLarge reports a request, key, name or reply past its limit.
	ErrTooLarge = errors.New("too large")
	// ErrQuotaExceeded reports that a table or organisation has no space left, or would pass another of its quotas.
	ErrQuotaExceeded = errors.New("quota exceeded")
	// ErrThrottled reports a call refused for its rate. Nothing was written, except
	// by those operations of a batch whose results say so.
	ErrThrottled = errors.New("throttled")
	// ErrUnavailable reports that the server or its storage could not be reached. Nothing was written.
	ErrUnavailable = errors.New("unavailable")
	// ErrTableUnavailable reports a table that is disabled, being restored or held by another administrative
	// change, or an index that is still being built.
	ErrTableUnavailable = errors.New("table unavailable")
	// ErrConflict reports a transaction that wrote nothing, because another write to one of its records came first.
	ErrConflict = errors.New("write conflict")
	// ErrSnapshotTooOld reports a transaction or scan whose snapshot is no longer kept. Nothing was written.
	ErrSnapshotTooOld = errors.New("snapshot too old")
	// ErrPositionGone reports a position in a stream whose changes are no longer kept.
	ErrPositionGone = errors.New("position gone")
	// ErrUnsupported reports a call that the endpoint does not offer.
	ErrUnsupported = errors.New("not supported")
	// ErrUnauthenticated reports a missing or unknown key, or a wrong secret.
	ErrUnauthenticated = errors.New("unauthenticated")
	// ErrDenied reports a key that lacks the permission.
	ErrDenied = errors.New("access denied")
	// ErrInternal reports a fault in the server. For a write, ErrOutcomeUnknown matches too.
	ErrInternal = errors.New("internal error")
	// ErrJobFailed reports a job that failed or was cancelled.
	ErrJobFailed = errors.New("job failed")
	// ErrOutcomeUnknown reports a write that may have been applied, or may still
	// be. The Client has sent it again only if a token made that safe.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// ServerError is a failure that the server reported. Find it with [errors.As].
type ServerError struct {
	// Code is the protocol's error code.
	Code    int
	Message string
	// CallID names the call in the server's log. It may be empty.
	CallID string
	// RetryAfter, with ErrThrottled, is how soon the quota will have room. It may be zero.
	RetryAfter time.Duration

	// noTable says that the call named no table, so that is not what is missing.
	noTable bool
	// details tells apart the failures that share a code.
	details string
}

func (e *ServerError) Error() string {
	message := cmp.Or(e.Message, fmt.Sprintf("%v (code %d)", e.kind(), e.Code))
	if e.CallID == "" {
		return message
	}
	return fmt.Sprintf("%s (call %s)", message, e.CallID)
}

// Is reports whether target is the kind of e.
func (e *ServerError) Is(target error) bool {
	if target == ErrTableNotFound {
		return e.Is(ErrNotFound) && !e.noTable
	}
	return target == e.kind()
}

func (e *ServerError) kind() error {
	switch idl.ErrorCode(e.Code) {
	case idl.ErrorCode_SERVICE_UNAVAILABLE, idl.ErrorCode_REQUEST_TIMEOUT:
		return ErrUnavailable
	case idl.ErrorCode_UNKNOWN:
		return ErrOutcomeUnknown
	case idl.ErrorCode_ACCESS_DENIED:
		return ErrDenied
	case idl.ErrorCode_VALIDATION_FAILED, idl.ErrorCode_BAD_REQUEST:
		return ErrInvalid
	case idl.ErrorCode_SIZE_EXCEED, idl.ErrorCode_REQUEST_TOO_LARGE:
		return ErrTooLarge
	case idl.ErrorCode_QUOTA_EXCEED:
		return ErrQuotaExceeded
	case idl.ErrorCode_THROUGHPUT_EXCEED:
		return ErrThrottled
	case idl.ErrorCode_RESOURCE_NOT_FOUND:
		return ErrNotFound
	case idl.ErrorCode_RESOURCE_ALREADY_EXISTS:
		return ErrExists
	case idl.ErrorCode_RESOURCE_UNAVAILABLE:
		return cmp.Or(transactionErrors[e.details], ErrTableUnavailable)
	case idl.ErrorCode_UNSUPPORTED_VERSION, idl.ErrorCode_UNSUPPORTED_OPERATION, idl.ErrorCode_UNSUPPORTED_TPROTOCOL:
		return ErrUnsupported
	case idl.ErrorCode_INVALID_AUTH, idl.ErrorCode_CLOCK_TOO_SKEWED:
		return ErrUnauthenticated
	}
	return ErrInternal
}

var transactionErrors = map[string]error{idl.WRITE_CONFLICT: ErrConflict, idl.SNAPSHOT_TOO_OLD: ErrSnapshotTooOld}

func serverError(e *idl.ServiceException) *ServerError {
	return &ServerError{
		Code: int(e.GetErrorCode()), Message: cmp.Or(e.GetErrorMessage(), e.GetDetails()), CallID: e.GetCallId(),
		RetryAfter: time.Duration(e.GetRetryAfterMs()) * time.Millisecond, details: e.GetDetails(),
	}
}

// kindedError matches its kind without spelling it out.
type kindedError struct {
	kind error
	error
}

func (e *kindedError) Is(target error) bool { return target == e.kind }
func (e *kindedError) Unwrap() error        { return e.error }

func newError(kind error, format string, args ...any) error {
	return &kindedError{kind, fmt.Errorf(format, args...)}
}

func invalidf(format string, args ...any) error { return newError(ErrInvalid, format, args...) }

// unanswered reports a call that may have run, but whose answer is missing or unreadable.
func unanswered(a access, cause error) error {
	if a == reads {
		return newError(ErrUnavailable, "no usable answer from the server: %w", cause)
	}
	return newError(ErrOutcomeUnknown, "outcome unknown: the write may have been applied: %w", cause)
}

// reported widens a server's internal error, which does not say whether a write took effect.
func reported(a access, e *ServerError) error {
	if a == writes && e.Is(ErrInternal) {
		return unanswered(a, e)
	}
	return e
}
