<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\JobFailedException;
use Sds\Exception\NotFoundException;
use Sds\Exception\TableUnavailableException;
use Sds\Idl\AdminServiceClient;
use Sds\Idl\BackupRestoreRequest;
use Sds\Idl\BatchRequest;
use Sds\Idl\JobKind;
use Sds\Idl\JobState;
use Sds\Idl\RestoreRequest;
use Sds\Idl\SqlRequest;
use Sds\Idl\TableInfo;
use Sds\Idl\TableServiceClient;
use Sds\Idl\TableState;
use Sds\Internal\Batches;
use Sds\Internal\Pacer;
use Sds\Internal\Rpc;
use Sds\Internal\Specs;
use Sds\Internal\Values;

/** A key and a kept connection. Every call can throw an SdsException. */
final class Client
{
    private readonly Rpc $rpc;

    /** Without a config it takes Config::load(). It does not contact the server. */
    public function __construct(?Config $config = null)
    {
        $this->rpc = new Rpc($config ?? Config::load());
    }

    public function table(string $name): Table
    {
        return new Table($this->rpc, $name);
    }

    /**
     * Runs up to 100 operations on distinct records of transactional tables, all or none.
     *
     * @param array<Operation> $operations each names its table with in
     * @return list<Result>
     */
    public function atomicBatch(array $operations): array
    {
        $request = new BatchRequest(['items' => Operation::toItems($operations, null, true)]);
        $send = fn (TableServiceClient $t) => $t->atomicBatch($request);
        $access = Operation::accessOf($operations, true);
        return $operations === [] ? [] : Batches::atomicResults($this->rpc->table($access, $send));
    }

    /**
     * Calls work, commits its writes and returns its result. After a conflict it calls work again, until the timeout.
     *
     * @template T
     * @param callable(Transaction): T $work
     * @return T
     */
    public function transact(callable $work): mixed
    {
        return Transaction::run($this->rpc, $work);
    }

    public function createTable(string $name, TableSpec $spec): Table
    {
        $wire = Specs::toWire($spec);
        $this->admin(fn (AdminServiceClient $a) => $a->createTable($name, $wire));
        return $this->table($name);
    }

    /**
     * Runs one SELECT.
     *
     * @param array<array-key, mixed> $parameters the values of those that it writes as :name
     */
    public function sql(string $statement, array $parameters = []): Rows
    {
        $request = new SqlRequest(['statement' => $statement, 'parameters' => Values::toRecord($parameters)]);
        $answer = $this->rpc->query(fn (TableServiceClient $t) => $t->sql($request));
        return new Rows($answer->columns, array_map(Values::fromDatums(...), $answer->rows), $answer->recordsRead);
    }

    public function describeTable(string $name): TableSpec
    {
        return Specs::fromWire($this->admin(fn (AdminServiceClient $a) => $a->describeTable($name)));
    }

    /** @return list<string> */
    public function listTables(): array
    {
        $tables = $this->admin(fn (AdminServiceClient $a) => $a->findAllTables());
        $names = array_map(fn (TableInfo $info): string => $info->name, $tables);
        sort($names, SORT_STRING);
        return $names;
    }

    /** Returns when the change's jobs are done. It never undoes a change that someone else makes meanwhile. */
    public function alterTable(string $name, TableChange $change): void
    {
        $describe = fn (AdminServiceClient $a) => $a->describeTable($name);
        $schema = $this->admin($describe)->schema;
        $wire = Specs::apply($schema, $change);
        $wire->ifVersion = $schema->version;
        $wire->background = true;
        try {
            $this->admin(fn (AdminServiceClient $a) => $a->alterTable($name, $wire));
        } catch (TableUnavailableException $e) {
            if ($this->admin($describe)->schema->version === $schema->version) {
                throw $e;
            }
            $this->alterTable($name, $change);
            return;
        }
        foreach ($this->admin(fn (AdminServiceClient $a) => $a->listJobs($name)) as $job) {
            if ($job->version === $schema->version + 1) {
                $this->waitForJob($name, $job->number);
            }
        }
    }

    public function renameTable(string $name, string $newName): void
    {
        $this->admin(fn (AdminServiceClient $a) => $a->renameTable($name, $newName));
    }

    public function disableTable(string $name): void
    {
        $this->admin(fn (AdminServiceClient $a) => $a->disableTable($name));
    }

    public function enableTable(string $name): void
    {
        $this->admin(fn (AdminServiceClient $a) => $a->enableTable($name));
    }

    public function dropTable(string $name): void
    {
        $this->admin(fn (AdminServiceClient $a) => $a->dropTable($name));
    }

    /**
     * Compares the records with the named indexes, or with all.
     *
     * @param list<string> $indexes
     */
    public function verifyIndexes(string $table, array $indexes = [], bool $repair = false): Job
    {
        return $this->finish($table, fn (AdminServiceClient $a) => $a->verifyIndexes($table, $indexes, $repair));
    }

    public function takeSnapshot(string $table, string $snapshot): Job
    {
        return $this->finish($table, fn (AdminServiceClient $a) => $a->startSnapshot($table, $snapshot));
    }

    /** Makes a new table from a snapshot, a time, the dropped table of that name, or else the present. */
    public function restoreTable(
        string $table,
        string $newName,
        ?string $snapshot = null,
        ?\DateTimeInterface $at = null,
        bool $dropped = false,
    ): Job {
        $request = new RestoreRequest([
            'srcTableName' => $table,
            'destTableName' => $newName,
            'snapshotName' => $snapshot,
            'timestamp' => $at === null ? null : (int) $at->format('Uv'),
            'dropped' => $dropped,
        ]);
        return $this->finish($newName, fn (AdminServiceClient $a) => $a->startRestore($request));
    }

    /** The place is a folder of the server, or an s3:// address. */
    public function backUp(string $table, string $place): Job
    {
        return $this->finish($table, fn (AdminServiceClient $a) => $a->startBackup($table, $place));
    }

    public function restoreBackup(string $place, string $newName): Job
    {
        $request = new BackupRestoreRequest(['place' => $place, 'destTableName' => $newName]);
        return $this->finish($newName, fn (AdminServiceClient $a) => $a->startBackupRestore($request));
    }

    /** @param \Closure(AdminServiceClient): Idl\Job $start */
    private function finish(string $table, \Closure $start): Job
    {
        return $this->waitForJob($table, $this->admin($start)->number);
    }

    public function waitForJob(string $table, int $number): Job
    {
        $pacer = new Pacer(0.01, 0.5);
        $state = fn (AdminServiceClient $a) => $a->getTableState($table);
        while (true) {
            $jobs = $this->admin(fn (AdminServiceClient $a) => $a->listJobs($table));
            $job = current(array_filter($jobs, fn (Idl\Job $listed): bool => $listed->number === $number))
                ?: throw new NotFoundException("table \"$table\" has no job $number");
            if ($job->state === JobState::DONE) {
                return new Job($number, (int) $job->records, (int) $job->faults, array_values((array) $job->findings));
            }
            if ($job->state !== JobState::RUNNING) {
                throw new JobFailedException($job->cause);
            }
            $pauses = $job->kind !== JobKind::SNAPSHOT && $job->kind !== JobKind::BACKUP;
            if ($pauses && $this->admin($state) === TableState::DISABLED) {
                throw new TableUnavailableException("job $number is paused until table \"$table\" is enabled");
            }
            Pacer::sleep($pacer->next());
        }
    }

    /**
     * Makes any one call of the generated Admin service, with this client's signing, retries and errors.
     *
     * @template T
     * @param \Closure(AdminServiceClient): T $call
     * @return T
     */
    public function admin(\Closure $call): mixed
    {
        return $this->rpc->admin($call);
    }
}
