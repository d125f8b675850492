// The C++ client of SDS. This header brings all the others but sds/idl.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sds/config.h"
#include "sds/error.h"
#include "sds/spec.h"
#include "sds/table.h"
#include "sds/transaction.h"

namespace sds {

namespace idl {
class AdminServiceClient;
class Job;
}  // namespace idl

/// The answer to a query. A row leaves out the columns that are NULL.
struct Rows {
  Names columns;
  std::vector<Record> rows;
  std::int64_t records_read = 0;
};

/// Long work on a table that the servers have done.
struct Job {
  int number = 0;
  std::int64_t records = 0;
  /// Counts what a verification found wrong.
  std::int64_t faults = 0;
  /// Describes the first faults, or the indexes that a restore left out.
  std::vector<std::string> findings;
};

/// With none of these, a restore is of the present.
struct RestoreSource {
  std::optional<std::string> snapshot = {};
  std::optional<std::chrono::system_clock::time_point> at = {};
  /// The table of that name that was dropped last.
  bool dropped = false;
};

/// A key and a pool of connections, which copies share. It can be used by several threads. Every call can throw an
/// Error.
class Client {
 public:
  /// Does not contact the server.
  explicit Client(Config config = Config::load());

  Table table(std::string name) const;

  /// Runs up to 100 operations on distinct records of transactional tables, all or none.
  std::vector<Result> atomic_batch(const TableOperations& operations) const;
  /// Calls work and commits its writes. After a conflict it calls work again, until the timeout.
  void transact(const std::function<void(Transaction&)>& work) const;
  /// Runs one SELECT. The parameters are the values of those that it writes as :name.
  Rows sql(const std::string& statement, const Record& parameters = {}) const;

  Table create_table(const std::string& name, const TableSpec& spec) const;
  TableSpec describe_table(const std::string& name) const;
  Names list_tables() const;
  /// Returns when the jobs that the change starts are done. It never undoes a change that someone else makes meanwhile.
  void alter_table(const std::string& name, const TableChange& change) const;
  void rename_table(const std::string& name, const std::string& new_name) const;
  void disable_table(const std::string& name) const;
  void enable_table(const std::string& name) const;
  void drop_table(const std::string& name) const;

  /// Compares the records with the named indexes, or with all.
  Job verify_indexes(const std::string& table, const Names& indexes = {}, bool repair = false) const;
  Job take_snapshot(const std::string& table, const std::string& snapshot) const;
  Job restore_table(const std::string& table, const std::string& new_name, const RestoreSource& source = {}) const;
  /// The place is a folder of the server, or an s3:// address.
  Job back_up(const std::string& table, const std::string& place) const;
  Job restore_backup(const std::string& place, const std::string& new_name) const;
  Job wait_for_job(const std::string& table, int number) const;

  /// Makes any one call of sds/idl/AdminService.h, with this client's signing, retries and errors.
  void admin(const std::function<void(idl::AdminServiceClient&)>& call) const;

 private:
  Job finish(const std::string& table, const std::function<void(idl::AdminServiceClient&, idl::Job&)>& start) const;

  std::shared_ptr<detail::Rpc> rpc_;
};

}  // namespace sds
