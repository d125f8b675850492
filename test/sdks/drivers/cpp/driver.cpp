// Runs the steps of the shared scenarios with the C++ SDK. See ../../doc.go.
#include <cxxabi.h>
#include <sds/idl/AdminService.h>

#include <future>
#include <iostream>
#include <set>
#include <typeinfo>

#include "steps.h"

namespace {

Json run(const sds::Client& client, const Json& s);

std::int64_t drain(sds::Sequence<sds::Record> records) {
  std::int64_t count = 0;
  for (const sds::Record& record : records) {
    if (std::get<std::int64_t>(record.at("id")) != count++) return -1;
  }
  return count;
}

std::int64_t share(const sds::Table& table, const Json& s) {
  std::vector<std::future<sds::Amounts>> calls(number(s, "times"));
  for (auto& call : calls)
    call = std::async(std::launch::async, [&] { return table.increment(to_record(s, "key"), {{"n", 1}}); });
  std::set<sds::Amounts> sums;
  for (auto& call : calls) sums.insert(call.get());
  return std::ssize(sums);
}

Json bulk(const sds::Table& table, const Json& steps) {
  sds::BulkWriter writer = table.bulk_writer();
  for (const Json& s : steps)
    s["do"] == "put" ? writer.put(to_record(s, "record")) : writer.remove(to_record(s, "key"));
  Json skipped = Json::array();
  while (writer.pending() > 0) {
    try {
      writer.flush();
    } catch (const sds::InvalidError&) {
      skipped.push_back(Encode::of(writer.skip()));
    } catch (const sds::ExistsError&) {
      skipped.push_back(Encode::of(writer.skip()));
    }
  }
  return skipped;
}

Json changes(const sds::Table& table, const Json& s) {
  sds::Positions positions;
  for (const auto& [partition, offset] : to_amounts(s, "positions")) positions[std::stoi(partition)] = offset;
  sds::StreamReader reader = table.stream(s["stream"], positions);
  if (s.contains("from_end")) reader.skip_to_end();
  Json answer{{"changes", Encode::of(s.contains("follow") ? reader.follow() : reader.catch_up(),
                                     number(s, "follow", -1), number(s, "peek_after", -1))}};
  for (const auto& [partition, offset] : reader.positions())
    answer["positions"][std::to_string(partition)] = Encode::of(offset);
  return answer;
}

Json transact(const sds::Client& client, const Json& steps) {
  std::int64_t attempts = 0;
  Json read;
  client.transact([&](sds::Transaction& tx) {
    ++attempts;
    read = Json::array();
    for (const Json& s : steps) {
      const sds::Table table = client.table(s["table"]);
      const std::string action = s.contains("outside") ? "outside" : s["do"];
      if (action == "outside" && attempts == 1) run(client, s);
      if (action == "get") read.push_back(Encode::of(tx.get(table, to_record(s, "key"))));
      if (action == "get_for_update") read.push_back(Encode::of(tx.get_for_update(table, to_record(s, "key"))));
      if (action == "scan") read.push_back(Encode::of(tx.scan(table, to_query(s))));
      if (action == "put") tx.put(table, to_record(s, "record"), to_condition(s));
      if (action == "remove") tx.remove(table, to_record(s, "key"));
      if (action == "increment") tx.increment(table, to_record(s, "key"), to_amounts(s, "by"));
    }
  });
  return {{"read", read}, {"attempts", Encode::of(attempts)}};
}

Json batch(const sds::Client& client, const sds::Table& table, const Json& s) {
  std::vector<sds::Operation> operations;
  sds::TableOperations with_tables;
  for (const Json& step : s["steps"])
    with_tables.emplace_back(client.table(step.value("table", "")), operations.emplace_back(to_operation(step)));
  if (s["do"] == "atomic_batch") return Encode::of(client.atomic_batch(with_tables));
  return Encode::of(s["do"] == "batch" ? table.batch(operations) : table.group_batch(operations));
}

Json run(const sds::Client& client, const Json& s) {
  const std::string action = s["do"];
  const std::string name = s.value("table", "");
  const sds::Table table = client.table(name);
  if (action == "get") return Encode::of(table.get(to_record(s, "key"), to_names(s, "attributes")));
  if (action == "increment") return Encode::of(table.increment(to_record(s, "key"), to_amounts(s, "by")));
  if (action.ends_with("batch")) return batch(client, table, s);
  if (action == "scan") return Encode::of(table.scan(to_query(s)));
  if (action == "page") return Encode::of(table.scan_page(to_query(s)));
  if (action == "count") return Encode::of(table.count(to_query(s)));
  if (action == "drain") return Encode::of(drain(table.scan(to_query(s))));
  if (action == "share") return Encode::of(share(table, s));
  if (action == "bulk") return bulk(table, s["steps"]);
  if (action == "changes") return changes(table, s);
  if (action == "transact") return transact(client, s["steps"]);
  if (action == "describe") return Encode::of(client.describe_table(name));
  if (action == "sql") {
    const auto answer = client.sql(s["statement"], to_record(s, "record"));
    return {answer.columns, Encode::of(answer.rows), Encode::of(answer.records_read)};
  }
  if (action == "list") return client.list_tables();
  if (action == "verify") return Encode::of(client.verify_indexes(name));
  Json result;
  if (action == "is_disabled")
    client.admin([&](auto& a) { result = a.getTableState(name) == sds::idl::TableState::DISABLED; });
  if (action == "put") table.put(to_record(s, "record"), to_condition(s));
  if (action == "remove") table.remove(to_record(s, "key"), to_condition(s), to_removed(s));
  if (action == "create") client.create_table(name, to_spec(s["spec"]));
  if (action == "alter") client.alter_table(name, to_change(s["change"]));
  if (action == "rename") client.rename_table(name, s["to"]);
  if (action == "disable") client.disable_table(name);
  if (action == "enable") client.enable_table(name);
  if (action == "drop") client.drop_table(name);
  if (action == "snapshot") client.take_snapshot(name, s["snapshot"]);
  if (action == "restore" && s.contains("dropped")) client.restore_table(name, s["to"], {.dropped = true});
  if (action == "restore" && s.contains("snapshot"))
    client.restore_table(name, s["to"], {.snapshot = s["snapshot"].get<std::string>()});
  if (action == "back_up") client.back_up(name, s["place"]);
  if (action == "restore_backup") client.restore_backup(s["place"], name);
  return result;
}

std::string kind_of(const sds::Error& error) {
  if (dynamic_cast<const sds::UnavailableError*>(&error) != nullptr) return "Unavailable";
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(typeid(error).name(), nullptr, nullptr, nullptr), std::free);
  return std::string(name.get()).substr(std::string("sds::").size());
}

}  // namespace

int main() try {
  std::optional<sds::Client> client;
  for (std::string line; std::getline(std::cin, line);) {
    const Json s = Json::parse(line);
    Json answer = Json::object();
    try {
      if (s["do"] == "connect") {
        client.emplace(sds::Config{s["endpoint"], s["key_id"], s["secret"], s["ca_file"],
                                   std::chrono::milliseconds(number(s, "timeout_ms")),
                                   static_cast<int>(number(s, "max_attempts"))});
      } else {
        answer["result"] = run(client.value(), s);
      }
    } catch (const sds::Error& error) {
      answer = {{"error", kind_of(error)}, {"message", error.what()}};
    }
    std::cout << answer << std::endl;
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
