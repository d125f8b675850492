#include "sds/error.h"

#include "rpc.h"

namespace sds::detail {

void raise(const idl::ServiceException& e) {
  const std::string message = e.errorMessage + (e.callId.empty() ? "" : " (call " + e.callId + ")");
  const ErrorDetails details{e.errorCode, e.callId, Millis(e.retryAfterMs)};
  switch (e.errorCode) {
    case idl::ErrorCode::SERVICE_UNAVAILABLE:
    case idl::ErrorCode::REQUEST_TIMEOUT: throw UnavailableError(message, details);
    case idl::ErrorCode::UNKNOWN: throw OutcomeUnknownError(message, details);
    case idl::ErrorCode::ACCESS_DENIED: throw DeniedError(message, details);
    case idl::ErrorCode::VALIDATION_FAILED:
    case idl::ErrorCode::BAD_REQUEST: throw InvalidError(message, details);
    case idl::ErrorCode::SIZE_EXCEED:
    case idl::ErrorCode::REQUEST_TOO_LARGE: throw TooLargeError(message, details);
    case idl::ErrorCode::QUOTA_EXCEED: throw QuotaExceededError(message, details);
    case idl::ErrorCode::THROUGHPUT_EXCEED: throw ThrottledError(message, details);
    case idl::ErrorCode::RESOURCE_NOT_FOUND: throw NotFoundError(message, details);
    case idl::ErrorCode::RESOURCE_ALREADY_EXISTS: throw ExistsError(message, details);
    case idl::ErrorCode::UNSUPPORTED_VERSION:
    case idl::ErrorCode::UNSUPPORTED_OPERATION:
    case idl::ErrorCode::UNSUPPORTED_TPROTOCOL: throw UnsupportedError(message, details);
    case idl::ErrorCode::INVALID_AUTH:
    case idl::ErrorCode::CLOCK_TOO_SKEWED: throw UnauthenticatedError(message, details);
    case idl::ErrorCode::RESOURCE_UNAVAILABLE:
      if (e.details == "write conflict") throw ConflictError(message, details);
      if (e.details == "snapshot too old") throw SnapshotTooOldError(message, details);
      throw TableUnavailableError(message, details);
    default: throw InternalError(message, details);
  }
}

}  // namespace sds::detail
