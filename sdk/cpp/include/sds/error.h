// What a call can throw.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <utility>

namespace sds {

struct ErrorDetails {
  /// The protocol's error code, or 0 if the server sent none.
  int code = 0;
  /// Names the call in the server's log.
  std::string call_id;
  /// How soon a quota will have room.
  std::chrono::milliseconds retry_after{0};
};

/// The base of every error of this library.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ErrorDetails details = {})
      : std::runtime_error(message), details_(std::move(details)) {}
  const ErrorDetails& details() const noexcept { return details_; }

 private:
  ErrorDetails details_;
};

/// A table, or something else that the call names, does not exist.
struct NotFoundError : Error {
  using Error::Error;
};

/// A name, or a key of a unique index, is taken.
struct ExistsError : Error {
  using Error::Error;
};

/// A write was not made because its condition did not hold.
struct ConditionFailedError : Error {
  using Error::Error;
};

/// An argument or a setting is bad.
struct InvalidError : Error {
  using Error::Error;
};

/// A request, key or batch is past its limit.
struct TooLargeError : Error {
  using Error::Error;
};

/// The table or its organisation has no space left.
struct QuotaExceededError : Error {
  using Error::Error;
};

/// The rate stayed too high until the timeout. Nothing was written.
struct ThrottledError : Error {
  using Error::Error;
};

/// The server or its storage could not be reached. Nothing was written.
struct UnavailableError : Error {
  using Error::Error;
};

/// The table is disabled or being changed, or the index is being built.
struct TableUnavailableError : Error {
  using Error::Error;
};

/// Other writes kept coming before the transaction. Nothing was written.
struct ConflictError : Error {
  using Error::Error;
};

/// The snapshot of a transaction or scan, or the position in a stream, is no longer kept.
struct SnapshotTooOldError : Error {
  using Error::Error;
};

/// The endpoint does not offer the call.
struct UnsupportedError : Error {
  using Error::Error;
};

/// The key is missing, unknown or expired.
struct UnauthenticatedError : Error {
  using Error::Error;
};

/// The key lacks the permission.
struct DeniedError : Error {
  using Error::Error;
};

/// A read failed within the server.
struct InternalError : Error {
  using Error::Error;
};

/// A job failed or was cancelled.
struct JobFailedError : Error {
  using Error::Error;
};

/// A write may have been applied, or may still be.
struct OutcomeUnknownError : Error {
  using Error::Error;
};

}  // namespace sds
