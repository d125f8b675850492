#include "sds/transaction.h"

#include "sds/client.h"
#include "wire.h"

namespace sds {
namespace {

idl::Transaction named(std::int64_t start) {
  idl::Transaction transaction;
  transaction.startTs = start;
  return transaction;
}

}  // namespace

Transaction::Transaction(std::shared_ptr<detail::Rpc> rpc) : rpc_(std::move(rpc)) {
  idl::Transaction begun;
  rpc_->table(detail::Access::Read, [&](auto& t) { t.newTransaction(begun); });
  start_ = begun.startTs;
}

std::optional<Record> Transaction::get(const Table& table, Record key, Names attributes) {
  check_unwritten();
  const auto item = detail::to_item(table.name(), Get{std::move(key), std::move(attributes)}, "");
  idl::GetResult result;
  rpc_->table(detail::Access::Read,
              [&](auto& t) { t.transactionGet(result = {}, named(start_), item.request.getRequest); });
  return detail::found(result);
}

std::optional<Record> Transaction::get_for_update(const Table& table, Record key, Names attributes) {
  Get check{key};
  for (const auto& [name, value] : key) check.attributes.push_back(name);
  auto record = get(table, std::move(key), std::move(attributes));
  checks_.emplace_back(table, std::move(check));
  return record;
}

Sequence<Record> Transaction::scan(const Table& table, const Query& query) {
  check_unwritten();
  return detail::scan_records(rpc_, table.name(), query, start_);
}

void Transaction::put(const Table& table, Record record, Condition condition) {
  writes_.emplace_back(table, Put{std::move(record), std::move(condition)});
}

void Transaction::remove(const Table& table, Record key, Condition condition, std::optional<Names> attributes) {
  writes_.emplace_back(table, Remove{std::move(key), std::move(condition), std::move(attributes)});
}

void Transaction::increment(const Table& table, Record key, Amounts amounts) {
  writes_.emplace_back(table, Increment{std::move(key), std::move(amounts)});
}

void Transaction::check_unwritten() const {
  if (!writes_.empty()) throw InvalidError("a transaction does not see its own writes; read first");
}

void Transaction::commit() {
  writes_.insert(writes_.end(), checks_.begin(), checks_.end());
  detail::run_atomic(*rpc_, detail::to_items(writes_), [&](auto& t, auto& reply, const auto& request) {
    t.transactionCommit(reply, named(start_), request);
  });
}

std::vector<Result> Client::atomic_batch(const TableOperations& operations) const {
  return detail::run_atomic(*rpc_, detail::to_items(operations), &idl::TableServiceClient::atomicBatch);
}

void Client::transact(const std::function<void(Transaction&)>& work) const {
  const auto began = detail::Clock::now();
  for (detail::Pacer pacer(4, 250);; pacer.pause()) {
    Transaction transaction(rpc_);
    work(transaction);
    try {
      return transaction.commit();
    } catch (const ConflictError&) {
      if (std::chrono::duration_cast<detail::Millis>(detail::Clock::now() - began) > rpc_->timeout()) throw;
    }
  }
}

}  // namespace sds
