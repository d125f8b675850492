#include <algorithm>

#include "rpc.h"
#include "sds/client.h"
#include "sds/idl/AdminService.h"

namespace sds {

Job Client::wait_for_job(const std::string& table, int number) const {
  for (detail::Pacer pacer(10, 500);; pacer.pause()) {
    std::vector<idl::Job> jobs;
    admin([&](auto& a) { a.listJobs(jobs, table); });
    const auto job =
        std::find_if(jobs.begin(), jobs.end(), [&](const idl::Job& listed) { return listed.number == number; });
    if (job == jobs.end()) throw NotFoundError("table \"" + table + "\" has no job " + std::to_string(number));
    if (job->state == idl::JobState::DONE) return {number, job->records, job->faults, job->findings};
    if (job->state != idl::JobState::RUNNING) throw JobFailedError(job->cause);
    auto state = idl::TableState::ENABLED;
    if (job->kind != idl::JobKind::SNAPSHOT && job->kind != idl::JobKind::BACKUP)
      admin([&](auto& a) { state = a.getTableState(table); });
    if (state == idl::TableState::DISABLED) {
      throw TableUnavailableError("job " + std::to_string(number) + " is paused until table \"" + table +
                                  "\" is enabled");
    }
  }
}

Job Client::finish(const std::string& table,
                   const std::function<void(idl::AdminServiceClient&, idl::Job&)>& start) const {
  idl::Job job;
  admin([&](auto& a) { start(a, job); });
  return wait_for_job(table, job.number);
}

Job Client::verify_indexes(const std::string& table, const Names& indexes, bool repair) const {
  return finish(table, [&](auto& a, auto& job) { a.verifyIndexes(job, table, indexes, repair); });
}

Job Client::take_snapshot(const std::string& table, const std::string& snapshot) const {
  return finish(table, [&](auto& a, auto& job) { a.startSnapshot(job, table, snapshot); });
}

Job Client::restore_table(const std::string& table, const std::string& new_name, const RestoreSource& source) const {
  idl::RestoreRequest request;
  request.__set_srcTableName(table);
  request.__set_destTableName(new_name);
  request.__set_dropped(source.dropped);
  if (source.snapshot) request.__set_snapshotName(*source.snapshot);
  if (source.at) request.__set_timestamp(std::chrono::floor<detail::Millis>(source.at->time_since_epoch()).count());
  return finish(new_name, [&](auto& a, auto& job) { a.startRestore(job, request); });
}

Job Client::back_up(const std::string& table, const std::string& place) const {
  return finish(table, [&](auto& a, auto& job) { a.startBackup(job, table, place); });
}

Job Client::restore_backup(const std::string& place, const std::string& new_name) const {
  idl::BackupRestoreRequest request;
  request.__set_place(place);
  request.__set_destTableName(new_name);
  return finish(new_name, [&](auto& a, auto& job) { a.startBackupRestore(job, request); });
}

}  // namespace sds
