"""Long work that the servers do on a table."""

import time
from dataclasses import dataclass

from .errors import JobFailedError, NotFoundError, TableUnavailableError
from .idl.admin.ttypes import JobKind, JobState
from .idl.schema.ttypes import TableState
from .rpc import Pacer, Rpc


@dataclass(frozen=True)
class Job:
    """A job that is done."""

    number: int
    records: int
    faults: int
    """Counts what a verification found wrong."""
    findings: list[str]
    """Describes the first faults, or the indexes that a restore left out."""


def wait_for_job(rpc: Rpc, table: str, number: int) -> Job:
    pacer = Pacer(first=0.01, most=0.5)
    while True:
        job = next((job for job in rpc.admin(lambda a: a.listJobs(table)) if job.number == number), None)
        if job is None:
            raise NotFoundError(f"table {table!r} has no job {number}")
        if job.state == JobState.DONE:
            return Job(number, job.records or 0, job.faults or 0, job.findings or [])
        if job.state != JobState.RUNNING:
            raise JobFailedError(job.cause)
        if (
            job.kind not in (JobKind.SNAPSHOT, JobKind.BACKUP)
            and rpc.admin(lambda a: a.getTableState(table)) == TableState.DISABLED
        ):
            raise TableUnavailableError(f"job {number} is paused until table {table!r} is enabled")
        time.sleep(pacer.next())
