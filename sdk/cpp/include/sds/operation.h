// The calls of a Table, for batches and transactions.
#pragma once

#include <optional>
#include <variant>

#include "sds/condition.h"
#include "sds/value.h"

namespace sds {

struct Get {
  Record key;
  /// None means all.
  Names attributes = {};
};

struct Put {
  Record record;
  Condition condition = {};
};

struct Remove {
  Record key;
  Condition condition = {};
  /// Without them, the whole record is removed.
  std::optional<Names> attributes = {};
};

struct Increment {
  Record key;
  Amounts amounts;
};

using Operation = std::variant<Get, Put, Remove, Increment>;

/// The outcome of the operation at the same position.
struct Result {
  /// False only if its condition failed.
  bool held = true;
  /// What a get found, or the sums after an increment.
  std::optional<Record> record;
};

}  // namespace sds
