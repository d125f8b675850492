#include "sds/condition.h"

#include <array>
#include <charconv>
#include <cmath>

#include "wire.h"

namespace sds {
namespace {

/// Doubles the closing character within text.
std::string enclose(char open, std::string_view text, char close) {
  std::string quoted(1, open);
  for (const char c : text) quoted.append(c == close ? 2 : 1, c);
  return quoted + close;
}

std::string literal(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return enclose('\'', *text, '\'');
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::to_string(*integer);
  if (const auto* number = std::get_if<double>(&value); number != nullptr && std::isfinite(*number)) {
    std::array<char, 32> digits{};
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), *number, std::chars_format::scientific).ptr};
  }
  throw InvalidError("an argument of a filter must be a bool, a finite number or a string");
}

/// Returns the size of the quoted text, the name in brackets or the other character with which text starts.
std::size_t token_size(std::string_view text) {
  if (text[0] != '\'' && text[0] != '[') return 1;
  const char close = text[0] == '[' ? ']' : '\'';
  std::size_t end = text.find(close, 1);
  while (end < text.size() - 1 && text[end + 1] == close) end = text.find(close, end + 2);
  return end == std::string_view::npos ? text.size() : end + 1;
}

}  // namespace

Filter where(std::string_view expression, const std::vector<Value>& arguments) {
  Filter filter;
  std::size_t places = 0;
  while (!expression.empty()) {
    const std::string_view token = expression.substr(0, token_size(expression));
    if (token != "?") {
      filter.text += token;
    } else if (places++ < arguments.size()) {
      filter.text += "(" + literal(arguments[places - 1]) + ")";
    }
    expression.remove_prefix(token.size());
  }
  if (places != arguments.size()) {
    throw InvalidError("the filter has " + std::to_string(places) + " placeholders (?) but " +
                       std::to_string(arguments.size()) + " arguments");
  }
  return filter;
}

std::string quote_name(std::string_view attribute) { return enclose('[', attribute, ']'); }

std::optional<idl::SimpleCondition> detail::to_simple(const Condition& condition) {
  using idl::OperatorType;
  // In the order of Operator. The protocol has the stored value on the right.
  constexpr std::array mirrored{OperatorType::EQUAL,   OperatorType::NOT_EQUAL,
                                OperatorType::GREATER, OperatorType::GREATER_OR_EQUAL,
                                OperatorType::LESS,    OperatorType::LESS_OR_EQUAL};
  idl::SimpleCondition simple;
  if (const auto* compare = std::get_if<Compare>(&condition)) {
    simple.__set_operator_(mirrored.at(static_cast<std::size_t>(compare->op)));
    simple.__set_field(compare->attribute);
    simple.__set_value(to_datum(compare->value));
  } else if (std::holds_alternative<Exists>(condition) || std::holds_alternative<NotExists>(condition)) {
    simple.__set_rowExist(std::holds_alternative<Exists>(condition));
  } else {
    return std::nullopt;
  }
  return simple;
}

}  // namespace sds
