#include "rpc.h"

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <thread>

#include "sds/idl/AdminService.h"
#include "sds/idl/TableService.h"

namespace sds::detail {
namespace {

using apache::thrift::TApplicationException;
using apache::thrift::transport::TMemoryBuffer;
using Binary = apache::thrift::protocol::TBinaryProtocolT<TMemoryBuffer>;

constexpr Millis least_attempt{250};

/// A generated client writes its request here, and then flushes it.
class Outgoing : public TMemoryBuffer {
 public:
  explicit Outgoing(std::function<void(const std::string&)> send) : send_(std::move(send)) {}
  void flush() override { send_(getBufferAsString()); }

 private:
  std::function<void(const std::string&)> send_;
};

template <class... Kinds>
bool is(const Error& error) {
  return (... || (dynamic_cast<const Kinds*>(&error) != nullptr));
}

Access access_by_name(const std::string& method) {
  const auto reads = {"get", "list", "find", "describe", "read", "count", "query", "verifyBackup"};
  return std::ranges::any_of(reads, [&](const char* verb) { return method.starts_with(verb); }) ? Access::Read
                                                                                                : Access::Write;
}

bool was_turned_away(const Error& error) {
  return (is<UnavailableError, ThrottledError>(error) && !is<UntrustedError>(error)) ||
         error.details().code == idl::ErrorCode::CLOCK_TOO_SKEWED;
}

/// Takes the error that is being handled. Once a copy of a write may have landed, only a conflict shows that none has.
[[noreturn]] void give_up(const Error& error, bool doubted) {
  if (doubted && !is<ConflictError>(error)) {
    throw OutcomeUnknownError(std::string("the write may have been applied: ") + error.what(), error.details());
  }
  if (is<OutcomeUnknownError>(error)) throw UnavailableError(error.what(), error.details());
  throw;
}

}  // namespace

Millis Pacer::next(Millis least) {
  thread_local std::minstd_rand random(std::random_device{}());
  const auto between = [](Millis low, Millis high) {
    return Millis(std::uniform_int_distribution(low.count(), high.count())(random));
  };
  // A quota saves up only one second, so longer pauses than it asks for would waste it.
  const Millis limit = least > Millis(0) ? std::min(ceiling_, Millis(400)) : ceiling_;
  ceiling_ = std::min(2 * ceiling_, most_);
  return std::max(between(least, least + least / 10), between(limit / 2, limit));
}

void Pacer::pause(Millis least) { std::this_thread::sleep_for(next(least)); }

Rpc::Rpc(Config config) : timeout_(config.timeout), max_attempts_(config.max_attempts), http_(std::move(config)) {
  if (timeout_ <= Millis(0) || max_attempts_ <= 0) throw InvalidError("timeout and max_attempts must be positive");
}

void Rpc::table(Access access, const TableCall& call) {
  // A reply that never comes must leave time for a repeat.
  table(access, call, timeout_ / (access != Access::Write && max_attempts_ > 1 ? 3 : 1));
}

void Rpc::table(Access access, const TableCall& call, Millis each) {
  const auto connected = [&](const Protocol& in, const Protocol& out) {
    idl::TableServiceClient client(in, out);
    call(client);
  };
  retry("/v1/api/table", connected, access, each);
}

void Rpc::admin(const std::function<void(idl::AdminServiceClient&)>& call) {
  const auto connected = [&](const Protocol& in, const Protocol& out) {
    idl::AdminServiceClient client(in, out);
    call(client);
  };
  retry("/v1/api/admin", connected, std::nullopt, timeout_);
}

void Rpc::attempt(const std::string& path, const Call& call, Millis limit, std::string& method) {
  const auto incoming = std::make_shared<TMemoryBuffer>();
  const auto outgoing = std::make_shared<Outgoing>([&](const std::string& body) {
    if (!method.empty()) throw std::logic_error("the function has made one call, and may not make another");
    method = body.substr(8, static_cast<unsigned char>(body.at(7)));  // behind the protocol's version and its own size
    const std::string reply = http_.post(path, body, limit);
    incoming->write(reinterpret_cast<const std::uint8_t*>(reply.data()), static_cast<std::uint32_t>(reply.size()));
  });
  try {
    call(std::make_shared<Binary>(incoming, 0, 0, true, true), std::make_shared<Binary>(outgoing));
  } catch (const idl::ServiceException& e) {
    raise(e);
  } catch (const apache::thrift::TException& e) {
    if (method.empty()) throw InvalidError(std::string("cannot encode the request: ") + e.what());
    const auto* refusal = dynamic_cast<const TApplicationException*>(&e);
    if (refusal != nullptr && refusal->getType() == TApplicationException::UNKNOWN_METHOD)
      throw UnsupportedError("the server does not offer " + method);
    throw OutcomeUnknownError(std::string("cannot read the reply: ") + e.what());
  }
}

void Rpc::retry(const std::string& path, const Call& call, std::optional<Access> access, Millis each) {
  const auto began = Clock::now();
  const auto spent = [&] { return std::chrono::duration_cast<Millis>(Clock::now() - began); };
  Millis allowed = timeout_;
  Pacer pacer;
  bool doubted = false;
  for (int failures = 0;;) {
    std::string method;
    try {
      return attempt(path, call, std::max(std::min(each, allowed - spent()), Millis(1)), method);
    } catch (const Error& error) {
      const Access kind = access.value_or(access_by_name(method));
      const bool unanswered = is<OutcomeUnknownError, InternalError>(error);
      doubted = doubted || (unanswered && kind != Access::Read);
      // An earlier part of a batch may have carried the tokens too.
      if (kind == Access::WriteWithTokens) allowed = std::min<Millis>(allowed, repeat_window);
      failures += is<ThrottledError>(error) ? 0 : 1;
      const Millis pause = pacer.next(error.details().retry_after);
      const bool again = unanswered ? kind != Access::Write : was_turned_away(error);
      if (!again || std::max(failures, 1) >= max_attempts_ || spent() + pause > allowed - least_attempt)
        give_up(error, doubted);
      std::this_thread::sleep_for(pause);
    }
  }
}

}  // namespace sds::detail
