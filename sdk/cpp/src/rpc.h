// Calls of the generated clients, tried again for as long as that is safe.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "http.h"
#include "sds/idl/base_types.h"

namespace sds::idl {
class AdminServiceClient;
class TableServiceClient;
}  // namespace sds::idl

namespace sds::detail {

using Clock = std::chrono::steady_clock;

/// Half of the time for which a server knows a token.
constexpr std::chrono::minutes repeat_window{5};

enum class Access { Read, Write, WriteWithTokens };

/// Throws the Error of that kind.
[[noreturn]] void raise(const idl::ServiceException& e);

/// Makes jittered pauses that double.
class Pacer {
 public:
  explicit Pacer(int first_ms = 25, int most_ms = 2000) : ceiling_(first_ms), most_(most_ms) {}
  Millis next(Millis least = {});
  void pause(Millis least = {});

 private:
  Millis ceiling_;
  Millis most_;
};

class Rpc {
 public:
  using TableCall = std::function<void(idl::TableServiceClient&)>;

  explicit Rpc(Config config);

  Millis timeout() const { return timeout_; }
  void table(Access access, const TableCall& call);
  /// Gives each attempt that much time.
  void table(Access access, const TableCall& call, Millis each);
  void admin(const std::function<void(idl::AdminServiceClient&)>& call);

 private:
  using Protocol = std::shared_ptr<apache::thrift::protocol::TProtocol>;
  using Call = std::function<void(const Protocol& in, const Protocol& out)>;

  void attempt(const std::string& path, const Call& call, Millis limit, std::string& method);
  /// Without an access, that follows from the method's name.
  void retry(const std::string& path, const Call& call, std::optional<Access> access, Millis each);

  Millis timeout_;
  int max_attempts_;
  Http http_;
};

}  // namespace sds::detail
