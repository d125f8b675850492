#include <algorithm>

#include "wire.h"

namespace sds {

std::vector<Result> detail::run_atomic(
    Rpc& rpc, Items items,
    const std::function<void(idl::TableServiceClient&, idl::BatchResult&, const idl::BatchRequest&)>& call) {
  if (items.empty()) return {};
  const idl::BatchRequest request = to_batch(std::move(items));
  idl::BatchResult reply;
  rpc.table(access_of(request.items, true), [&](auto& t) { call(t, reply = {}, request); });
  std::vector<Result> results;
  for (const auto& item : reply.items) {
    if (!results.emplace_back(to_result(item)).held) {
      throw ConditionFailedError("the condition of operation " + std::to_string(results.size()) +
                                 " did not hold, and nothing was written");
    }
  }
  return results;
}

std::vector<Result> detail::send_part(Rpc& rpc, Items items, Access access, bool conditional) {
  const idl::BatchRequest request = to_batch(std::move(items));
  idl::BatchResult reply;
  rpc.table(access, [&](auto& t) {
    conditional ? t.batchCheckAndMutate(reply = {}, request) : t.partialAllowedBatch(reply = {}, request);
  });
  std::vector<Result> results;
  for (const auto& item : reply.items) {
    if (!item.success) {
      Pacer().pause(Millis(std::min(item.serviceException.retryAfterMs, 500)));
      break;
    }
    results.push_back(to_result(item));
  }
  return results;
}

std::vector<Result> Table::batch(const std::vector<Operation>& operations) const {
  const bool tokens = std::ranges::any_of(operations, detail::needs_token);
  const bool conditional = std::ranges::any_of(operations, detail::is_conditional);
  detail::Items waiting = detail::to_items(name_, operations, tokens);
  const detail::Access access = detail::access_of(waiting, tokens);
  std::vector<Result> results;
  try {
    for (const auto began = detail::Clock::now(); !waiting.empty();) {
      if (detail::Clock::now() - began > detail::repeat_window)
        throw ThrottledError("the quota has held the batch back for five minutes");
      const auto part = detail::send_part(*rpc_, waiting, access, conditional);
      results.insert(results.end(), part.begin(), part.end());
      waiting.erase(waiting.begin(), waiting.begin() + std::min(std::ssize(part), std::ssize(waiting)));
    }
  } catch (const Error& error) {
    if (results.empty() || access == detail::Access::Read) throw;
    throw OutcomeUnknownError(
        "the first " + std::to_string(results.size()) + " operations have run, and others may have: " + error.what(),
        error.details());
  }
  return results;
}

std::vector<Result> Table::group_batch(const std::vector<Operation>& operations) const {
  return detail::run_atomic(*rpc_, detail::to_items(name_, operations, true), &idl::TableServiceClient::groupBatch);
}

}  // namespace sds
