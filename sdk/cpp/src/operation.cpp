#include <algorithm>

#include "wire.h"

namespace sds::detail {
namespace {

template <class Request>
Request write_request(const std::string& table, const std::string& token) {
  Request request;
  request.__set_tableName(table);
  if (!token.empty()) request.__set_token(token);
  return request;
}

template <class Request>
Request guarded(Request request, const Condition& condition) {
  if (const auto simple = to_simple(condition)) request.__set_condition(*simple);
  if (const auto* filter = std::get_if<Filter>(&condition)) request.__set_filter(filter->text);
  return request;
}

}  // namespace

bool is_conditional(const Operation& op) {
  const auto* put = std::get_if<Put>(&op);
  const auto* remove = std::get_if<Remove>(&op);
  return (put != nullptr && !std::holds_alternative<Always>(put->condition)) ||
         (remove != nullptr && !std::holds_alternative<Always>(remove->condition));
}

bool needs_token(const Operation& op) { return std::holds_alternative<Increment>(op) || is_conditional(op); }

idl::BatchRequestItem to_item(const std::string& table, const Operation& op, const std::string& token) {
  idl::BatchRequestItem item;
  item.__isset.request = true;
  if (const auto* get = std::get_if<Get>(&op)) {
    idl::GetRequest request;
    request.__set_tableName(table);
    request.__set_keys(to_datums(get->key));
    request.__set_attributes(get->attributes);
    item.__set_action(idl::BatchOp::GET);
    item.request.__set_getRequest(request);
  } else if (const auto* put = std::get_if<Put>(&op)) {
    auto request = guarded(write_request<idl::PutRequest>(table, token), put->condition);
    request.__set_record(to_datums(put->record));
    item.__set_action(idl::BatchOp::PUT);
    item.request.__set_putRequest(request);
  } else if (const auto* remove = std::get_if<Remove>(&op)) {
    auto request = guarded(write_request<idl::RemoveRequest>(table, token), remove->condition);
    request.__set_keys(to_datums(remove->key));
    if (remove->attributes) request.__set_attributes(*remove->attributes);
    item.__set_action(idl::BatchOp::REMOVE);
    item.request.__set_removeRequest(request);
  } else {
    const auto& increment = std::get<Increment>(op);
    auto request = write_request<idl::IncrementRequest>(table, token);
    request.__set_keys(to_datums(increment.key));
    request.__set_amounts(to_datums(Record(increment.amounts.begin(), increment.amounts.end())));
    item.__set_action(idl::BatchOp::INCREMENT);
    item.request.__set_incrementRequest(request);
  }
  return item;
}

Items to_items(const std::string& table, std::span<const Operation> ops, bool with_tokens) {
  Items items;
  for (const Operation& op : ops) items.push_back(to_item(table, op, with_tokens ? new_token() : ""));
  return items;
}

Items to_items(const TableOperations& ops) {
  Items items;
  for (const auto& [table, op] : ops) items.push_back(to_item(table.name(), op, new_token()));
  return items;
}

Access access_of(const Items& items, bool with_tokens) {
  if (std::ranges::all_of(items, [](const auto& item) { return item.action == idl::BatchOp::GET; }))
    return Access::Read;
  return with_tokens ? Access::WriteWithTokens : Access::Write;
}

idl::BatchRequest to_batch(Items items) {
  idl::BatchRequest request;
  request.items = std::move(items);
  request.__isset.items = true;
  return request;
}

std::optional<Record> found(const idl::GetResult& result) {
  return result.__isset.item ? std::optional(from_datums(result.item)) : std::nullopt;
}

Result to_result(const idl::BatchResultItem& item) {
  switch (item.action) {
    case idl::BatchOp::GET: return {true, found(item.result.getResult)};
    case idl::BatchOp::INCREMENT: return {true, from_datums(item.result.incrementResult.amounts)};
    case idl::BatchOp::PUT: return {item.result.putResult.success};
    default: return {item.result.removeResult.success};
  }
}

}  // namespace sds::detail
