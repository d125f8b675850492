#include "sds/client.h"

#include <algorithm>

#include "rpc.h"
#include "sds/idl/AdminService.h"
#include "spec.h"
#include "wire.h"

namespace sds {
namespace {

idl::TableSpec describe(const Client& client, const std::string& name) {
  idl::TableSpec spec;
  client.admin([&](auto& a) { a.describeTable(spec = {}, name); });
  return spec;
}

/// Returns the version that the change gives the table.
int alter(const Client& client, const std::string& name, const TableChange& change) {
  for (idl::TableSchema schema = describe(client, name).schema;;) {
    idl::TableSpec wire = detail::apply_change(schema, change);
    wire.__set_ifVersion(schema.version);
    wire.__set_background(true);
    try {
      client.admin([&](auto& a) { a.alterTable(name, wire); });
      return schema.version + 1;
    } catch (const TableUnavailableError&) {
      schema = describe(client, name).schema;
      if (schema.version == wire.ifVersion) throw;
    }
  }
}

}  // namespace

Client::Client(Config config) : rpc_(std::make_shared<detail::Rpc>(std::move(config))) {}

Table Client::table(std::string name) const { return {rpc_, std::move(name)}; }

void Client::admin(const std::function<void(idl::AdminServiceClient&)>& call) const { rpc_->admin(call); }

Table Client::create_table(const std::string& name, const TableSpec& spec) const {
  const idl::TableSpec wire = detail::to_wire(spec);
  idl::TableInfo created;
  admin([&](auto& a) { a.createTable(created, name, wire); });
  return table(name);
}

TableSpec Client::describe_table(const std::string& name) const { return detail::from_wire(describe(*this, name)); }

Rows Client::sql(const std::string& statement, const Record& parameters) const {
  idl::SqlRequest request;
  request.__set_statement(statement);
  request.__set_parameters(detail::to_datums(parameters));
  idl::SqlResult answer;
  rpc_->table(
      detail::Access::Read, [&](auto& t) { t.sql(answer = {}, request); }, rpc_->timeout());
  Rows rows{std::move(answer.columns), {}, answer.recordsRead};
  for (const auto& row : answer.rows) rows.rows.push_back(detail::from_datums(row));
  return rows;
}

Names Client::list_tables() const {
  std::vector<idl::TableInfo> tables;
  admin([&](auto& a) { a.findAllTables(tables); });
  Names names;
  for (const auto& info : tables) names.push_back(info.name);
  std::sort(names.begin(), names.end());
  return names;
}

void Client::alter_table(const std::string& name, const TableChange& change) const {
  const int version = alter(*this, name, change);
  std::vector<idl::Job> jobs;
  admin([&](auto& a) { a.listJobs(jobs, name); });
  for (const auto& job : jobs) {
    if (job.version == version) wait_for_job(name, job.number);
  }
}

void Client::rename_table(const std::string& name, const std::string& new_name) const {
  admin([&](auto& a) { a.renameTable(name, new_name); });
}

void Client::disable_table(const std::string& name) const {
  admin([&](auto& a) { a.disableTable(name); });
}

void Client::enable_table(const std::string& name) const {
  admin([&](auto& a) { a.enableTable(name); });
}

void Client::drop_table(const std::string& name) const {
  admin([&](auto& a) { a.dropTable(name); });
}

}  // namespace sds
