// Conditions on writes, and filters on scans.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sds/value.h"

namespace sds {

/// An expression in the filter language. The empty one selects everything.
struct Filter {
  std::string text;
};

/// Puts the arguments, quoted, in the places of the question marks: where("item == ?", {item}).
Filter where(std::string_view expression, const std::vector<Value>& arguments = {});

/// Spells any attribute's name for a filter.
std::string quote_name(std::string_view attribute);

enum class Operator { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

/// Compare{"stock", Operator::Greater, 0} holds while the stored stock is above 0. With nothing stored, only NotEqual
/// holds.
struct Compare {
  std::string attribute;
  Operator op;
  Value value;
};

struct Always {};
struct Exists {};
struct NotExists {};

/// Guards a put or a remove.
using Condition = std::variant<Always, Exists, NotExists, Compare, Filter>;

}  // namespace sds
