#include "sds/table.h"

#include "wire.h"

namespace sds {

Table::Table(std::shared_ptr<detail::Rpc> rpc, std::string name) : rpc_(std::move(rpc)), name_(std::move(name)) {}

std::optional<Record> Table::get(Record key, Names attributes) const {
  const auto item = detail::to_item(name_, Get{std::move(key), std::move(attributes)}, "");
  idl::GetResult result;
  rpc_->table(detail::Access::Read, [&](auto& t) { t.get(result = {}, item.request.getRequest); });
  return detail::found(result);
}

void Table::put(Record record, Condition condition) const { write(Put{std::move(record), std::move(condition)}); }

void Table::remove(Record key, Condition condition, std::optional<Names> attributes) const {
  write(Remove{std::move(key), std::move(condition), std::move(attributes)});
}

void Table::write(const Operation& operation) const {
  const bool token = detail::needs_token(operation);
  const auto item = detail::to_item(name_, operation, token ? detail::new_token() : "");
  idl::PutResult put;
  idl::RemoveResult removal;
  rpc_->table(token ? detail::Access::WriteWithTokens : detail::Access::Write, [&](auto& t) {
    item.action == idl::BatchOp::PUT ? t.put(put, item.request.putRequest)
                                     : t.remove(removal, item.request.removeRequest);
  });
  if (!put.success && !removal.success) throw ConditionFailedError("the condition did not hold");
}

Amounts Table::increment(Record key, Amounts amounts) const {
  const auto item = detail::to_item(name_, Increment{std::move(key), std::move(amounts)}, detail::new_token());
  idl::IncrementResult result;
  rpc_->table(detail::Access::WriteWithTokens, [&](auto& t) { t.increment(result, item.request.incrementRequest); });
  Amounts sums;
  for (const auto& [name, sum] : detail::from_datums(result.amounts)) sums[name] = std::get<std::int64_t>(sum);
  return sums;
}

BulkWriter Table::bulk_writer() const { return {rpc_, name_}; }

StreamReader Table::stream(std::string name, Positions positions) const {
  return {rpc_, name_, std::move(name), std::move(positions)};
}

}  // namespace sds
