// Values, conditions and operations as the protocol has them, and back.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rpc.h"
#include "sds/idl/TableService.h"
#include "sds/operation.h"
#include "sds/transaction.h"

namespace sds::detail {

using Datums = std::map<std::string, idl::Datum>;
using Items = std::vector<idl::BatchRequestItem>;

template <class... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

idl::Datum to_datum(const Value& value);
Datums to_datums(const Record& record);
Record from_datums(const Datums& datums);

/// Returns none for Always and for a Filter.
std::optional<idl::SimpleCondition> to_simple(const Condition& condition);

bool is_conditional(const Operation& op);
bool needs_token(const Operation& op);
/// An empty token is none.
idl::BatchRequestItem to_item(const std::string& table, const Operation& op, const std::string& token);
Items to_items(const std::string& table, std::span<const Operation> ops, bool with_tokens);
Items to_items(const TableOperations& ops);
Access access_of(const Items& items, bool with_tokens);
idl::BatchRequest to_batch(Items items);

std::optional<Record> found(const idl::GetResult& result);
Result to_result(const idl::BatchResultItem& item);

/// Runs an atomic call, unless there are no items.
std::vector<Result> run_atomic(
    Rpc& rpc, Items items,
    const std::function<void(idl::TableServiceClient&, idl::BatchResult&, const idl::BatchRequest&)>& call);
/// Returns the results of at least the first item, and waits for the quota if that is not all.
std::vector<Result> send_part(Rpc& rpc, Items items, Access access, bool conditional);

Sequence<Record> scan_records(std::shared_ptr<Rpc> rpc, const std::string& table, const Query& query,
                              std::optional<std::int64_t> snapshot);

}  // namespace sds::detail
