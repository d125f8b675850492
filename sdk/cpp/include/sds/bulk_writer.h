// Writing many records.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sds/operation.h"

namespace sds {

namespace detail {
class Rpc;
}

/// Writes records in batches, in order and each once, at the pace of the table's quota. It is for one thread.
/// Flush it at the end: the destructor cannot report a failure, so it writes nothing.
///
/// A write stays pending until it has been applied, also after an error, so flush can be called again.
/// If the table refuses one, those before it are written and it is the first that is pending.
class BulkWriter {
 public:
  BulkWriter(std::shared_ptr<detail::Rpc> rpc, std::string table);

  void put(Record record);
  void remove(Record key);
  /// Counts the writes that are not known to be applied.
  std::size_t pending() const { return pending_.size(); }
  /// Gives up the first pending write, and returns its record or key.
  std::optional<Record> skip();
  /// Returns once nothing is pending.
  void flush();

 private:
  struct Write {
    Operation operation;
    std::string token;
  };

  void add(Operation operation);

  std::shared_ptr<detail::Rpc> rpc_;
  std::string table_;
  std::vector<Write> pending_;
};

}  // namespace sds
