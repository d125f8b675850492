// Native values and records.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace sds {

using Bytes = std::vector<std::uint8_t>;

/// A set is read in order and without repeats. It is no std::set, because that cannot hold a NaN.
template <class T>
using Set = std::vector<T>;

/// Every integer is read as an int64_t, and a float as a double. A value can be written to any attribute that it fits
/// exactly.
using Value = std::variant<bool, std::int64_t, double, std::string, Bytes, Set<bool>, Set<std::int64_t>, Set<double>,
                           Set<std::string>, Set<Bytes>>;

/// A record, a key, or the leading attributes of a key.
using Record = std::map<std::string, Value>;
using Amounts = std::map<std::string, std::int64_t>;
using Names = std::vector<std::string>;

}  // namespace sds
