// The definition of a table.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sds/value.h"

namespace sds {

// The enums have the protocol's numbers.

enum class Type {
  Bool = 1,
  Int8,
  Int16,
  Int32,
  Int64,
  Float,
  Double,
  String,
  Binary,
  RawBinary,
  BoolSet = 100,
  Int8Set,
  Int16Set,
  Int32Set,
  Int64Set,
  FloatSet,
  DoubleSet,
  StringSet,
  BinarySet,
};

/// The first three are within each entity group.
enum class IndexKind { Lazy, Eager, Immutable, Global };

enum class StreamView { RecordImage = 1, MutateLog, KeysOnly };

/// One attribute of a key. A plain name is an ascending one.
struct KeyPart {
  KeyPart(const char* name) : attribute(name) {}
  KeyPart(std::string name) : attribute(std::move(name)) {}

  std::string attribute;
  bool descending = false;
};

inline KeyPart desc(std::string attribute) {
  KeyPart part(std::move(attribute));
  part.descending = true;
  return part;
}

using Key = std::vector<KeyPart>;

struct IndexSpec {
  Key key;
  IndexKind kind = IndexKind::Eager;
  Names projections = {};
  bool unique = false;
  /// Only a global index has a group of its own, which may be hashed.
  Key group = {};
  bool hashed = false;
};

struct StreamSpec {
  StreamView view = StreamView::RecordImage;
  /// Those that are tracked. None means all.
  Names attributes = {};
  /// Zero is a day.
  std::chrono::seconds retention{0};
};

struct TableSpec {
  std::map<std::string, Type> attributes;
  Key primary;
  Key group = {};
  bool hashed = false;
  std::map<std::string, IndexSpec> indexes = {};
  std::map<std::string, StreamSpec> streams = {};
  bool transactional = false;
  /// Zero is for ever.
  std::chrono::seconds ttl{0};
  /// A second's capacity units. 0 is no quota of the table's own.
  std::int64_t read_units = 0;
  std::int64_t write_units = 0;
  int pre_splits = 1;
};

/// What Client::alter_table does. Everything that it leaves out stays.
struct TableChange {
  std::map<std::string, Type> add_attributes = {};
  Names drop_attributes = {};
  std::map<std::string, IndexSpec> add_indexes = {};
  Names drop_indexes = {};
  std::map<std::string, StreamSpec> add_streams = {};
  Names drop_streams = {};
  bool enable_transactions = false;
  std::optional<std::chrono::seconds> ttl = {};
  std::optional<std::int64_t> read_units = {};
  std::optional<std::int64_t> write_units = {};
};

}  // namespace sds
