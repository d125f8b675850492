// One signed request over a pool of connections.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "sds/config.h"
#include "sds/error.h"

namespace sds::detail {

using Millis = std::chrono::milliseconds;

/// The server's certificate was refused, which waiting does not mend.
struct UntrustedError : UnavailableError {
  using UnavailableError::UnavailableError;
};

class Http {
 public:
  explicit Http(Config config);

  /// Throws OutcomeUnknownError for any request that may have run, and never sends one twice.
  std::string post(const std::string& path, std::string_view body, Millis limit);

 private:
  /// A curl handle, which keeps its connection.
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle take_handle();
  std::vector<std::string> sign(const std::string& path, std::string_view body, Millis limit) const;
  [[noreturn]] void refuse(void* handle, long status, const std::string& reply);

  Config config_;
  std::atomic<std::int64_t> clock_offset_ = 0;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

/// Returns 128 random bits as text.
std::string new_token();

}  // namespace sds::detail
