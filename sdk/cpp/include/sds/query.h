// What a scan selects.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "sds/condition.h"
#include "sds/value.h"

namespace sds {

/// An empty query reads the whole table.
struct Query {
  std::string index = {};
  /// The leading attributes of the key, or all of them.
  Record prefix = {};
  /// Included. Like stop, it follows the direction of travel and may leave out the prefix.
  Record start = {};
  /// Excluded if it is a whole key; a shorter one includes everything under it.
  Record stop = {};
  bool reverse = false;
  Filter filter = {};
  /// None means all.
  Names attributes = {};
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  int page_size = 1000;
};

struct Page {
  /// They may be few, or none, even though more follow.
  std::vector<Record> records;
  /// The start of the following page. There is none at the end.
  std::optional<Record> next;
};

}  // namespace sds
