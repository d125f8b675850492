// The records of one table.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sds/bulk_writer.h"
#include "sds/operation.h"
#include "sds/query.h"
#include "sds/sequence.h"
#include "sds/stream.h"

namespace sds {

/// A handle on a table. It comes from Client::table, may outlive the client, and can be shared between threads.
class Table {
 public:
  Table(std::shared_ptr<detail::Rpc> rpc, std::string name);

  const std::string& name() const { return name_; }

  /// Returns the record, or only the named attributes of it.
  std::optional<Record> get(Record key, Names attributes = {}) const;
  /// Writes the attributes that the record holds, and leaves any others as they are.
  void put(Record record, Condition condition = {}) const;
  /// Deletes the record, or only the named attributes. A missing record is no error.
  void remove(Record key, Condition condition = {}, std::optional<Names> attributes = {}) const;
  /// Adds to integer attributes, atomically, and returns the sums. What is missing starts from 0.
  Amounts increment(Record key, Amounts amounts) const;

  /// Runs up to 100 operations, not atomically. If any has a condition, all must be puts and removes.
  std::vector<Result> batch(const std::vector<Operation>& operations) const;
  /// Runs up to 100 operations within one entity group, all or none.
  std::vector<Result> group_batch(const std::vector<Operation>& operations) const;

  /// The records in key order. It fetches pages as it goes, at the pace of the table's quota.
  Sequence<Record> scan(const Query& query = {}) const;
  /// Returns the first page of a scan. Pass its next as start for the following one.
  Page scan_page(const Query& query = {}) const;
  /// Counts on the server what scan would deliver.
  std::int64_t count(const Query& query = {}) const;

  BulkWriter bulk_writer() const;
  /// Returns a reader that starts at stored positions, or else at the oldest change.
  StreamReader stream(std::string name, Positions positions = {}) const;

 private:
  void write(const Operation& operation) const;

  std::shared_ptr<detail::Rpc> rpc_;
  std::string name_;
};

}  // namespace sds
