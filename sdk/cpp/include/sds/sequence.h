// A lazy range.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>

namespace sds {

/// A range for one pass, which fetches as it advances. Advancing can throw an Error.
template <class T>
class Sequence {
 public:
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Sequence* sequence) : sequence_(sequence) {}
    T& operator*() const { return *sequence_->current_; }
    T* operator->() const { return &**this; }
    Iterator& operator++() {
      sequence_->current_ = sequence_->next_();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !sequence_->current_; }

   private:
    Sequence* sequence_;
  };

  explicit Sequence(std::function<std::optional<T>()> next) : next_(std::move(next)) {}

  Iterator begin() { return ++Iterator(this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  std::function<std::optional<T>()> next_;
  std::optional<T> current_;
};

}  // namespace sds
