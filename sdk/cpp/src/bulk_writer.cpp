#include "sds/bulk_writer.h"

#include <algorithm>

#include "wire.h"

namespace sds {
namespace {

constexpr std::size_t max_operations = 100;

bool may_be_one_write(const Error& error) {
  return dynamic_cast<const TooLargeError*>(&error) != nullptr ||
         dynamic_cast<const InvalidError*>(&error) != nullptr || dynamic_cast<const ExistsError*>(&error) != nullptr;
}

}  // namespace

BulkWriter::BulkWriter(std::shared_ptr<detail::Rpc> rpc, std::string table)
    : rpc_(std::move(rpc)), table_(std::move(table)) {}

void BulkWriter::put(Record record) { add(Put{std::move(record)}); }

void BulkWriter::remove(Record key) { add(Remove{std::move(key)}); }

void BulkWriter::add(Operation operation) {
  pending_.push_back({std::move(operation), detail::new_token()});
  if (pending_.size() >= max_operations) flush();
}

std::optional<Record> BulkWriter::skip() {
  if (pending_.empty()) return std::nullopt;
  const Operation first = std::move(pending_.front().operation);
  pending_.erase(pending_.begin());
  return std::holds_alternative<Put>(first) ? std::get<Put>(first).record : std::get<Remove>(first).key;
}

void BulkWriter::flush() {
  for (std::size_t size = max_operations; !pending_.empty();) {
    size = std::min(size, pending_.size());
    detail::Items items;
    for (const Write& write : std::span(pending_).first(size))
      items.push_back(detail::to_item(table_, write.operation, write.token));
    try {
      const auto done = detail::send_part(*rpc_, std::move(items), detail::Access::WriteWithTokens, false);
      pending_.erase(pending_.begin(), pending_.begin() + std::min(std::ssize(done), std::ssize(pending_)));
    } catch (const Error& error) {
      if (size == 1 || !may_be_one_write(error)) throw;
      size /= 2;  // to fit a request, or to find the write at fault
    }
  }
}

}  // namespace sds
