// Long work that the servers do on a table.
import { JobFailedError, NotFoundError, TableUnavailableError } from "./errors.js";
import { JobKind, JobState, TableState } from "./idl.gen.js";
import { pacer, sleep, type Rpc } from "./rpc.js";

/** A job that is done. */
export interface Job {
  number: number;
  records: number;
  /** Counts what a verification found wrong. */
  faults: number;
  /** Describes the first faults, or the indexes that a restore left out. */
  findings: string[];
}

export async function waitForJob(rpc: Rpc, tableName: string, number: number): Promise<Job> {
  for (const nextPause = pacer(10, 500); ; await sleep(nextPause())) {
    const job = (await rpc.admin("listJobs", { tableName })).find((listed) => listed.number === number);
    if (!job) throw new NotFoundError(`table "${tableName}" has no job ${number}`);
    if (job.state === JobState.DONE)
      return {
        number,
        records: Number(job.records ?? 0),
        faults: Number(job.faults ?? 0),
        findings: job.findings ?? [],
      };
    if (job.state !== JobState.RUNNING) throw new JobFailedError(job.cause ?? "");
    if (
      job.kind !== JobKind.SNAPSHOT &&
      job.kind !== JobKind.BACKUP &&
      (await rpc.admin("getTableState", { tableName })) === Number(TableState.DISABLED)
    ) {
      throw new TableUnavailableError(`job ${number} is paused until table "${tableName}" is enabled`);
    }
  }
}
