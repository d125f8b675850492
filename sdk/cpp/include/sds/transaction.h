// Transactions with snapshot isolation.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sds/table.h"

namespace sds {

/// Operations, each with its table.
using TableOperations = std::vector<std::pair<Table, Operation>>;

/// One attempt of Client::transact. It reads the tables as they were at its start, and keeps its writes until the
/// commit. It does not see its own writes, so all reads must come first, and a record may be written once.
class Transaction {
 public:
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  std::optional<Record> get(const Table& table, Record key, Names attributes = {});
  /// Also makes it a conflict if the record is written, or comes to exist, before the commit.
  std::optional<Record> get_for_update(const Table& table, Record key, Names attributes = {});
  /// The loop may write, which does not change what it gets.
  Sequence<Record> scan(const Table& table, const Query& query = {});

  void put(const Table& table, Record record, Condition condition = {});
  void remove(const Table& table, Record key, Condition condition = {}, std::optional<Names> attributes = {});
  void increment(const Table& table, Record key, Amounts amounts);

 private:
  friend class Client;

  explicit Transaction(std::shared_ptr<detail::Rpc> rpc);
  void check_unwritten() const;
  void commit();

  std::shared_ptr<detail::Rpc> rpc_;
  std::int64_t start_ = 0;
  TableOperations writes_;
  TableOperations checks_;
};

}  // namespace sds
