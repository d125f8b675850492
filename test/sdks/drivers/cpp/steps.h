// The parts of steps as the SDK's types, and its results as JSON.
#pragma once

#include <sds/client.h>

#include <algorithm>
#include <bit>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

using Json = nlohmann::json;

inline const sds::Names type_names{"bool",  "int8",   "int16",  "int32",  "int64",
                                   "float", "double", "string", "binary", "rawbinary"};
inline const sds::Names index_kinds{"lazy", "eager", "immutable", "global"};
inline const sds::Names views{"", "record_image", "mutate_log", "keys_only"};

inline int place_of(const sds::Names& words, const std::string& word) {
  return static_cast<int>(std::find(words.begin(), words.end(), word) - words.begin());
}

inline Json part(const Json& step, const char* name) { return step.value(name, Json::object()); }

inline std::int64_t number(const Json& step, const char* name, std::int64_t otherwise = 0) {
  return step.contains(name) ? std::stoll(step[name]["$int"].get<std::string>()) : otherwise;
}

inline sds::Value to_scalar(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_string()) return json.get<std::string>();
  const std::string digits = json.front();
  if (json.contains("$int")) return std::int64_t{std::stoll(digits)};
  if (json.contains("$float")) return std::bit_cast<double>(std::stoull(digits, nullptr, 16));
  sds::Bytes bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) bytes.push_back(std::stoi(digits.substr(i, 2), nullptr, 16));
  return bytes;
}

inline sds::Value to_value(const Json& json) {
  if (!json.contains("$set")) return to_scalar(json);
  const auto set_like = [&]<class T>(const T&) -> sds::Value {
    if constexpr (std::is_constructible_v<sds::Value, sds::Set<T>>) {
      sds::Set<T> members;
      for (const Json& member : json["$set"]) members.push_back(std::get<T>(to_scalar(member)));
      return members;
    }
    return false;
  };
  return std::visit(set_like, to_scalar(json["$set"].empty() ? Json(true) : json["$set"][0]));
}

inline sds::Record to_record(const Json& step, const char* name) {
  const Json given = part(step, name);
  sds::Record record;
  for (const auto& [attribute, value] : given.items()) {
    if (!value.is_null()) record[attribute] = to_value(value);
  }
  return record;
}

inline sds::Amounts to_amounts(const Json& step, const char* name) {
  sds::Amounts amounts;
  for (const auto& [attribute, value] : to_record(step, name)) amounts[attribute] = std::get<std::int64_t>(value);
  return amounts;
}

inline sds::Names to_names(const Json& step, const char* name) { return step.value(name, sds::Names()); }

inline sds::Filter to_filter(const Json& step) {
  if (!step.contains("where")) return {};
  std::vector<sds::Value> arguments;
  std::transform(step["where"].begin() + 1, step["where"].end(), std::back_inserter(arguments), to_value);
  return sds::where(step["where"][0].get<std::string>(), arguments);
}

inline sds::Condition to_condition(const Json& step) {
  if (step.contains("exists")) return step["exists"] ? sds::Condition(sds::Exists{}) : sds::NotExists{};
  if (step.contains("where")) return to_filter(step);
  if (!step.contains("compare")) return {};
  const Json& c = step["compare"];
  return sds::Compare{c[0], static_cast<sds::Operator>(place_of({"==", "!=", "<", "<=", ">", ">="}, c[1])),
                      to_value(c[2])};
}

inline std::optional<sds::Names> to_removed(const Json& step) {
  return step.contains("attributes") ? std::optional(to_names(step, "attributes")) : std::nullopt;
}

inline sds::Operation to_operation(const Json& s) {
  if (s["do"] == "put") return sds::Put{to_record(s, "record"), to_condition(s)};
  if (s["do"] == "remove") return sds::Remove{to_record(s, "key"), to_condition(s), to_removed(s)};
  if (s["do"] == "increment") return sds::Increment{to_record(s, "key"), to_amounts(s, "by")};
  return sds::Get{to_record(s, "key"), to_names(s, "attributes")};
}

inline sds::Query to_query(const Json& s) {
  return {s.value("index", ""),
          to_record(s, "prefix"),
          to_record(s, "start"),
          to_record(s, "stop"),
          s.contains("reverse"),
          to_filter(s),
          to_names(s, "attributes"),
          number(s, "limit", sds::Query().limit),
          static_cast<int>(number(s, "page_size", 1000))};
}

inline sds::Key to_key(const Json& s, const char* name) {
  sds::Key key;
  for (const std::string& part : to_names(s, name)) key.push_back(part[0] == '-' ? sds::desc(part.substr(1)) : part);
  return key;
}

inline sds::Type to_type(const Json& json) {
  const std::string name = json;
  const auto single = place_of(type_names, name.substr(0, name.find('_')));
  return static_cast<sds::Type>(single +
                                static_cast<int>(name.ends_with("_set") ? sds::Type::BoolSet : sds::Type::Bool));
}

inline sds::IndexSpec to_index(const Json& x) {
  return {to_key(x, "key"),           static_cast<sds::IndexKind>(place_of(index_kinds, x.value("kind", "eager"))),
          to_names(x, "projections"), x.contains("unique"),
          to_key(x, "group"),         x.contains("hashed")};
}

inline sds::StreamSpec to_stream(const Json& s) {
  return {static_cast<sds::StreamView>(place_of(views, s.value("view", "record_image"))), to_names(s, "attributes"),
          std::chrono::seconds(number(s, "retention_seconds"))};
}

template <class T>
std::map<std::string, T> each(const Json& step, const char* name, T (*convert)(const Json&)) {
  const Json given = part(step, name);
  std::map<std::string, T> all;
  for (const auto& [key, value] : given.items()) all.emplace(key, convert(value));
  return all;
}

inline sds::TableSpec to_spec(const Json& s) {
  return {each(s, "attributes", to_type),
          to_key(s, "primary"),
          to_key(s, "group"),
          s.contains("hashed"),
          each(s, "indexes", to_index),
          each(s, "streams", to_stream),
          s.contains("transactional"),
          std::chrono::seconds(number(s, "ttl_seconds")),
          number(s, "read_units"),
          number(s, "write_units")};
}

inline sds::TableChange to_change(const Json& s) {
  sds::TableChange change{each(s, "add_attributes", to_type), to_names(s, "drop_attributes"),
                          each(s, "add_indexes", to_index),   to_names(s, "drop_indexes"),
                          each(s, "add_streams", to_stream),  to_names(s, "drop_streams"),
                          s.contains("transactional")};
  if (s.contains("ttl_seconds")) change.ttl = std::chrono::seconds(number(s, "ttl_seconds"));
  if (s.contains("write_units")) change.write_units = number(s, "write_units");
  return change;
}

/// Its overloads can call each other in any order.
struct Encode {
  static std::string hex(std::uint64_t bits, int digits) {
    std::ostringstream text;
    text << std::hex << std::setfill('0') << std::setw(digits) << bits;
    return text.str();
  }

  static Json of(bool x) { return x; }
  static Json of(const std::string& x) { return x; }
  static Json of(std::int64_t x) { return {{"$int", std::to_string(x)}}; }
  static Json of(double x) { return {{"$float", hex(std::bit_cast<std::uint64_t>(x), 16)}}; }
  static Json of(const sds::Bytes& x) {
    std::string digits;
    for (const auto byte : x) digits += hex(byte, 2);
    return {{"$bytes", digits}};
  }
  static Json of(const sds::Value& x) {
    return std::visit([](const auto& content) { return of(content); }, x);
  }
  static Json of(const sds::KeyPart& x) { return (x.descending ? "-" : "") + x.attribute; }
  static Json of(sds::Type x) {
    const int type = static_cast<int>(x);
    return x >= sds::Type::BoolSet ? type_names.at(type - static_cast<int>(sds::Type::BoolSet)) + "_set"
                                   : type_names.at(type - 1);
  }
  static Json of(sds::Mutation x) { return sds::Names{"", "put", "delete", "increment"}.at(static_cast<int>(x)); }
  static Json of(const sds::Result& x) { return {{"held", x.held}, {"record", of(x.record)}}; }
  static Json of(const sds::Page& x) { return {{"records", of(x.records)}, {"next", of(x.next)}}; }
  static Json of(const sds::Job& x) { return {{"records", of(x.records)}, {"faults", of(x.faults)}}; }
  static Json of(const sds::Change& x) {
    return {{"record", of(x.record)}, {"deleted", x.deleted}, {"mutation", of(x.mutation)}, {"amounts", of(x.amounts)}};
  }
  static Json of(const sds::IndexSpec& x) {
    return {{"key", of(x.key)},
            {"kind", index_kinds.at(static_cast<int>(x.kind))},
            {"projections", x.projections},
            {"unique", x.unique},
            {"group", of(x.group)},
            {"hashed", x.hashed}};
  }
  static Json of(const sds::StreamSpec& x) {
    return {{"view", views.at(static_cast<int>(x.view))},
            {"attributes", x.attributes},
            {"retention_seconds", of(x.retention.count())}};
  }
  static Json of(const sds::TableSpec& x) {
    return {{"attributes", of(x.attributes)},
            {"primary", of(x.primary)},
            {"group", of(x.group)},
            {"hashed", x.hashed},
            {"indexes", of(x.indexes)},
            {"streams", of(x.streams)},
            {"transactional", x.transactional},
            {"ttl_seconds", of(x.ttl.count())},
            {"read_units", of(x.read_units)},
            {"write_units", of(x.write_units)}};
  }
  template <class T>
  static Json of(const std::optional<T>& x) {
    return x ? of(*x) : Json();
  }
  template <class T>
  static Json of(const std::vector<T>& x) {
    Json list = Json::array();
    for (const T& member : x) list.push_back(of(member));
    return list;
  }
  template <class T>
  static Json of(const std::map<std::string, T>& x) {
    Json object = Json::object();
    for (const auto& [name, member] : x) object[name] = of(member);
    return object;
  }
  template <class T>
  static Json of(sds::Sequence<T> x, std::int64_t most = -1, std::int64_t peek_after = -1) {
    Json list = Json::array();
    for (auto at = x.begin(); most-- != 0 && at != x.end() && peek_after-- != 0; ++at) list.push_back(of(*at));
    return list;
  }
};
