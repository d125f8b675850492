// Reading a table's changes.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "sds/sequence.h"
#include "sds/value.h"

namespace sds {

namespace detail {
class Rpc;
struct StreamPlace;
}  // namespace detail

enum class Mutation { Put = 1, Delete, Increment };

/// A message of a stream. Each comes at least once, and those of one record come in order.
struct Change {
  Record record;
  bool deleted = false;
  std::chrono::sys_time<std::chrono::milliseconds> time;
  /// Rises with each change to the record, so one that does not is a repeat.
  std::int64_t sequence = 0;
  /// Set in a MutateLog stream.
  std::optional<Mutation> mutation;
  /// What such an increment added.
  Record amounts;
};

/// The offset in each partition.
using Positions = std::map<int, std::int64_t>;

/// A place in a stream. It is for one thread.
class StreamReader {
 public:
  StreamReader(std::shared_ptr<detail::Rpc> rpc, std::string table, std::string name, Positions positions);

  /// The place after the last change that was delivered. Store it once that is dealt with, and a new reader resumes
  /// there.
  Positions positions() const;
  void skip_to_end();
  /// The changes up to the stream's present end.
  Sequence<Change> catch_up();
  /// The changes, with waits for new ones until a stop is requested, which it notices within 5 seconds.
  Sequence<Change> follow(std::stop_token stop = {});

 private:
  std::shared_ptr<detail::StreamPlace> place_;
};

}  // namespace sds
