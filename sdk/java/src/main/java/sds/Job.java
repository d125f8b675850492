package sds;

import java.util.List;
import java.util.Objects;
import sds.idl.JobKind;
import sds.idl.JobState;
import sds.idl.TableState;

/**
 * Long work on a table that the servers have done.
 *
 * @param faults counts what a verification found wrong
 * @param findings describes the first faults, or the indexes that a restore left out
 */
public record Job(int number, long records, long faults, List<String> findings) {
  static Job await(Rpc rpc, String table, int number) {
    for (Pacer pacer = new Pacer(10, 500); ; pacer.pause(0)) {
      sds.idl.Job job =
          rpc.admin(a -> a.listJobs(table)).stream()
              .filter(listed -> listed.number == number)
              .findAny()
              .orElseThrow(
                  () -> new SdsException.NotFound("table \"" + table + "\" has no job " + number));
      if (job.state == JobState.DONE) {
        return new Job(
            number, job.records, job.faults, Objects.requireNonNullElse(job.findings, List.of()));
      }
      if (job.state != JobState.RUNNING) {
        throw new SdsException.JobFailed(job.cause);
      }
      if (job.kind != JobKind.SNAPSHOT
          && job.kind != JobKind.BACKUP
          && rpc.admin(a -> a.getTableState(table)) == TableState.DISABLED) {
        throw new SdsException.TableUnavailable(
            "job " + number + " is paused until table \"" + table + "\" is enabled");
      }
    }
  }
}
