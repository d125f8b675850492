#include <algorithm>
#include <cmath>

#include "wire.h"

namespace sds {
namespace {

constexpr int max_page = 1000;
constexpr const char* snapshot_attribute = "$snapshot";

/// 5 and 5.0 can be one value, and so can a text and its bytes.
Value comparable(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return Bytes(text->begin(), text->end());
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && std::trunc(*number) == *number && std::abs(*number) < 0x1p63)
    return static_cast<std::int64_t>(*number);
  return value;
}

detail::Datums bound(const Record& prefix, Record given) {
  for (const auto& [name, value] : prefix) {
    if (const auto [own, added] = given.emplace(name, value); !added && comparable(own->second) != comparable(value)) {
      throw InvalidError("a bound and the prefix differ in attribute \"" + name + "\"");
    }
  }
  return detail::to_datums(given);
}

/// One run of a query, a page at a time.
class Scan {
 public:
  Scan(std::shared_ptr<detail::Rpc> rpc, const std::string& table, const Query& query)
      : rpc_(std::move(rpc)), left_(query.limit) {
    if (query.page_size < 1 || query.limit < 0)
      throw InvalidError("the page size must be positive, and the limit not negative");
    request.__set_tableName(table);
    request.__set_indexName(query.index);
    request.__set_startKey(bound(query.prefix, query.start));
    request.__set_stopKey(bound(query.prefix, query.stop));
    request.__set_includeStop(!query.prefix.empty() && query.stop.empty());  // the prefix may be a whole key
    request.__set_attributes(query.attributes);
    request.__set_condition(query.filter.text);
    request.__set_limit(std::min(query.page_size, max_page));
    request.__set_reverse(query.reverse);
  }

  /// Returns false at the end.
  bool fetch() {
    if (left_ <= 0) return false;
    if (page.throttled) pacer_.pause(detail::Millis(page.retryAfterMs));
    request.limit = static_cast<int>(std::min<std::int64_t>(request.limit, left_));
    rpc_->table(detail::Access::Read, [&](auto& t) { t.scan(page = {}, request); });
    left_ = page.nextStartKey.empty() ? 0 : left_ - matches();
    request.startKey = page.nextStartKey;
    return true;
  }

  std::int64_t matches() const {
    if (!request.__isset.action) return std::ssize(page.records);
    std::int64_t sum = 0;
    for (const auto& record : page.records) sum += record.at("count").value.int32Value;
    return sum;
  }

  idl::ScanRequest request;
  idl::ScanResult page;

 private:
  std::shared_ptr<detail::Rpc> rpc_;
  std::int64_t left_;
  detail::Pacer pacer_{25, 400};
};

}  // namespace

Sequence<Record> detail::scan_records(std::shared_ptr<Rpc> rpc, const std::string& table, const Query& query,
                                      std::optional<std::int64_t> snapshot) {
  Scan scan(std::move(rpc), table, query);
  if (snapshot) scan.request.startKey[snapshot_attribute] = to_datum(*snapshot);
  return Sequence<Record>([scan = std::move(scan), at = std::size_t{0}]() mutable -> std::optional<Record> {
    for (; at >= scan.page.records.size(); at = 0) {
      if (!scan.fetch()) return std::nullopt;
    }
    return from_datums(scan.page.records[at++]);
  });
}

Sequence<Record> Table::scan(const Query& query) const {
  return detail::scan_records(rpc_, name_, query, std::nullopt);
}

Page Table::scan_page(const Query& query) const {
  Scan scan(rpc_, name_, query);
  scan.fetch();
  Page page;
  for (const auto& record : scan.page.records) page.records.push_back(detail::from_datums(record));
  scan.page.nextStartKey.erase(snapshot_attribute);  // or it could not be kept for long
  if (!scan.page.nextStartKey.empty()) page.next = detail::from_datums(scan.page.nextStartKey);
  return page;
}

std::int64_t Table::count(const Query& query) const {
  Scan scan(rpc_, name_, query);
  scan.request.attributes.clear();
  scan.request.action.__set_action(idl::ScanOp::COUNT);
  scan.request.__isset.action = true;
  std::int64_t total = 0;
  while (scan.fetch()) total += scan.matches();
  return total;
}

}  // namespace sds
