// A lazy range.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>

namespace sds {

/// A range for one pass, which fetches no earlier than it must. Any use of an iterator can throw an Error.
template <class T>
class Sequence {
 public:
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Sequence* sequence) : sequence_(sequence) {}
    T& operator*() const { return sequence_->deliver(); }
    T* operator->() const { return &**this; }
    Iterator& operator++() {
      sequence_->deliver();
      sequence_->state_ = State::Behind;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !sequence_->fetch(); }

   private:
    Sequence* sequence_;
  };

  /// It calls delivered when a member is first read or stepped over, which a comparison with the end does not do.
  explicit Sequence(
      std::function<std::optional<T>()> next, std::function<void()> delivered = [] {})
      : next_(std::move(next)), delivered_(std::move(delivered)) {}

  Iterator begin() {
    if (state_ == State::Delivered) state_ = State::Behind;
    return Iterator(this);
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  enum class State { Behind, Fetched, Delivered };

  bool fetch() {
    if (state_ == State::Behind) {
      current_ = next_();
      state_ = State::Fetched;
    }
    return current_.has_value();
  }

  T& deliver() {
    if (fetch() && std::exchange(state_, State::Delivered) == State::Fetched) delivered_();
    return current_.value();
  }

  std::function<std::optional<T>()> next_;
  std::function<void()> delivered_;
  State state_ = State::Behind;
  std::optional<T> current_;
};

}  // namespace sds
