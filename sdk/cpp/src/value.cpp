#include "wire.h"

namespace sds::detail {
namespace {

using idl::DataType;

template <class To, class From>
To copy_as(const From& from) {
  return To(from.begin(), from.end());
}

template <class To, class From>
std::vector<To> copy_each_as(const std::vector<From>& from) {
  std::vector<To> all;
  all.reserve(from.size());
  for (const From& one : from) all.push_back(copy_as<To>(one));
  return all;
}

Value from_datum(const std::string& name, const idl::Datum& datum) {
  const idl::Value& v = datum.value;
  switch (datum.type) {
    case DataType::BOOL: return v.boolValue;
    case DataType::INT8: return std::int64_t{v.int8Value};
    case DataType::INT16: return std::int64_t{v.int16Value};
    case DataType::INT32: return std::int64_t{v.int32Value};
    case DataType::INT64: return v.int64Value;
    case DataType::FLOAT:
    case DataType::DOUBLE: return v.doubleValue;
    case DataType::STRING: return v.stringValue;
    case DataType::BINARY:
    case DataType::RAWBINARY: return copy_as<Bytes>(v.binaryValue);
    case DataType::BOOL_SET: return v.boolSetValue;
    case DataType::INT8_SET: return copy_as<Set<std::int64_t>>(v.int8SetValue);
    case DataType::INT16_SET: return copy_as<Set<std::int64_t>>(v.int16SetValue);
    case DataType::INT32_SET: return copy_as<Set<std::int64_t>>(v.int32SetValue);
    case DataType::INT64_SET: return v.int64SetValue;
    case DataType::FLOAT_SET:
    case DataType::DOUBLE_SET: return v.doubleSetValue;
    case DataType::STRING_SET: return v.stringSetValue;
    case DataType::BINARY_SET: return copy_each_as<Bytes>(v.binarySetValue);
  }
  throw UnsupportedError("the type of attribute \"" + name + "\" needs a newer SDK");
}

}  // namespace

idl::Datum to_datum(const Value& value) {
  idl::Datum datum;
  datum.__isset.value = true;
  idl::Value& v = datum.value;
  // Each gets the widest type of its kind, which the server narrows if nothing is lost.
  datum.__set_type(
      std::visit(Overloaded{
                     [&](bool x) { return v.__set_boolValue(x), DataType::BOOL; },
                     [&](std::int64_t x) { return v.__set_int64Value(x), DataType::INT64; },
                     [&](double x) { return v.__set_doubleValue(x), DataType::DOUBLE; },
                     [&](const std::string& x) { return v.__set_stringValue(x), DataType::STRING; },
                     [&](const Bytes& x) { return v.__set_binaryValue(copy_as<std::string>(x)), DataType::BINARY; },
                     [&](const Set<bool>& x) { return v.__set_boolSetValue(x), DataType::BOOL_SET; },
                     [&](const Set<std::int64_t>& x) { return v.__set_int64SetValue(x), DataType::INT64_SET; },
                     [&](const Set<double>& x) { return v.__set_doubleSetValue(x), DataType::DOUBLE_SET; },
                     [&](const Set<std::string>& x) { return v.__set_stringSetValue(x), DataType::STRING_SET; },
                     [&](const Set<Bytes>& x) {
                       return v.__set_binarySetValue(copy_each_as<std::string>(x)), DataType::BINARY_SET;
                     },
                 },
                 value));
  return datum;
}

Datums to_datums(const Record& record) {
  Datums datums;
  for (const auto& [name, value] : record) datums.emplace(name, to_datum(value));
  return datums;
}

Record from_datums(const Datums& datums) {
  Record record;
  for (const auto& [name, datum] : datums) record.emplace_hint(record.end(), name, from_datum(name, datum));
  return record;
}

}  // namespace sds::detail
