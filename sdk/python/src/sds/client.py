"""The client, and the calls that are not about one table's records."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

from . import spec as specs
from .config import Config
from .errors import TableUnavailableError
from .idl.admin.ttypes import BackupRestoreRequest, RestoreRequest
from .idl.table.ttypes import BatchRequest
from .jobs import Job, wait_for_job
from .operations import Operation, Result, access_of, atomic_results, names, to_item
from .rpc import Rpc
from .spec import TableChange, TableSpec
from .sql import Rows, run_sql
from .table import Table
from .transaction import Transaction, transact
from .values import Fields

T = TypeVar("T")


class Client:
    """A key and a pool of connections. Make one and share it between threads, but not across a fork."""

    def __init__(self, config: Config | None = None) -> None:
        """Without a config it takes Config.load(). It does not contact the server."""
        self._rpc = Rpc(config or Config.load())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._rpc.http.close()

    def table(self, name: str) -> Table:
        return Table(self._rpc, name)

    def atomic_batch(self, operations: Iterable[tuple[Table, Operation]]) -> list[Result]:
        """Runs up to 100 operations on distinct records of transactional tables, all or none."""
        pairs = list(operations)
        request = BatchRequest([to_item(table.name, op, with_token=True) for table, op in pairs])
        access = access_of([op for _, op in pairs], tokens=True)
        return atomic_results(self._rpc.table(access, lambda t: t.atomicBatch(request))) if pairs else []

    def transact(self, run: Callable[[Transaction], T]) -> T:
        """Commits the writes of run and returns its result. After a conflict it calls run again, until the timeout."""
        return transact(self._rpc, run)

    def sql(self, statement: str, parameters: Fields | None = None) -> Rows:
        """Runs one SELECT. The parameters are the values of those that it writes as :name."""
        return run_sql(self._rpc, statement, parameters or {})

    def create_table(self, name: str, spec: TableSpec) -> Table:
        wire = specs.to_wire(spec)
        self.admin(lambda a: a.createTable(name, wire))
        return self.table(name)

    def describe_table(self, name: str) -> TableSpec:
        return specs.from_wire(self.admin(lambda a: a.describeTable(name)))

    def list_tables(self) -> list[str]:
        return sorted(info.name for info in self.admin(lambda a: a.findAllTables()))

    def alter_table(self, name: str, change: TableChange) -> None:
        """Returns when the change's jobs are done. It never undoes a change that someone else makes meanwhile."""
        version = self._alter(name, change, self._schema(name))
        for job in self.admin(lambda a: a.listJobs(name)):
            if job.version == version:
                self.wait_for_job(name, job.number)

    def _schema(self, name: str) -> Any:
        return self.admin(lambda a: a.describeTable(name)).schema

    def _alter(self, name: str, change: TableChange, schema: Any) -> int:
        wire = specs.apply_change(schema, change)
        wire.ifVersion, wire.background = schema.version, True
        try:
            self.admin(lambda a: a.alterTable(name, wire))
        except TableUnavailableError:
            latest = self._schema(name)
            if latest.version == schema.version:
                raise
            return self._alter(name, change, latest)
        return int(schema.version) + 1

    def rename_table(self, name: str, new_name: str) -> None:
        self.admin(lambda a: a.renameTable(name, new_name))

    def disable_table(self, name: str) -> None:
        self.admin(lambda a: a.disableTable(name))

    def enable_table(self, name: str) -> None:
        self.admin(lambda a: a.enableTable(name))

    def drop_table(self, name: str) -> None:
        self.admin(lambda a: a.dropTable(name))

    def verify_indexes(self, table: str, indexes: Sequence[str] = (), repair: bool = False) -> Job:
        """Compares the records with the named indexes, or with all."""
        return self._run(table, lambda a: a.verifyIndexes(table, names(indexes), repair))

    def take_snapshot(self, table: str, snapshot: str) -> Job:
        return self._run(table, lambda a: a.startSnapshot(table, snapshot))

    def restore_table(
        self, table: str, new_name: str, *, snapshot: str | None = None, at_ms: int | None = None, dropped: bool = False
    ) -> Job:
        """Makes a new table from a snapshot, a time, the dropped table of that name, or else the present."""
        request = RestoreRequest(table, new_name, snapshotName=snapshot, timestamp=at_ms, dropped=dropped)
        return self._run(new_name, lambda a: a.startRestore(request))

    def back_up(self, table: str, place: str) -> Job:
        """The place is a folder of the server, or an s3:// address."""
        return self._run(table, lambda a: a.startBackup(table, place))

    def restore_backup(self, place: str, new_name: str) -> Job:
        return self._run(new_name, lambda a: a.startBackupRestore(BackupRestoreRequest(place, new_name)))

    def _run(self, table: str, start: Callable[[Any], Any]) -> Job:
        return self.wait_for_job(table, self.admin(start).number)

    def wait_for_job(self, table: str, number: int) -> Job:
        return wait_for_job(self._rpc, table, number)

    def admin(self, call: Callable[[Any], T]) -> T:
        """Makes any one call of the generated Admin service, with this client's signing, retries and errors."""
        return self._rpc.admin(call)
