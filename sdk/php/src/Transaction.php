<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\ConflictException;
use Sds\Exception\InvalidException;
use Sds\Idl\BatchRequest;
use Sds\Idl\BatchRequestItem;
use Sds\Idl\TableServiceClient;
use Sds\Internal\Access;
use Sds\Internal\Batches;
use Sds\Internal\Pacer;
use Sds\Internal\Rpc;
use Sds\Internal\Scan;

/**
 * One attempt of Client::transact. It reads the tables as they were at its start, and keeps its writes until the
 * commit. It does not see its own writes, so all reads must come first, and a record may be written once.
 */
final class Transaction
{
    private readonly Idl\Transaction $start;
    /** @var list<BatchRequestItem> */
    private array $writes = [];
    /** @var list<BatchRequestItem> */
    private array $checks = [];
    private bool $ended = false;

    private function __construct(private readonly Rpc $rpc)
    {
        $this->start = $rpc->table(Access::Read, fn (TableServiceClient $t) => $t->newTransaction());
    }

    /**
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     * @return ?array<array-key, mixed>
     */
    public function get(Table $table, array $key, ?array $attributes = null): ?array
    {
        $this->checkUsable(reading: true);
        $request = Operation::get($key, $attributes)->toItem($table->name, false)->request->getRequest;
        $send = fn (TableServiceClient $t) => $t->transactionGet($this->start, $request);
        return Batches::found($this->rpc->table(Access::Read, $send));
    }

    /**
     * Also makes it a conflict if the record is written, or comes to exist, before the commit.
     *
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     * @return ?array<array-key, mixed>
     */
    public function getForUpdate(Table $table, array $key, ?array $attributes = null): ?array
    {
        $record = $this->get($table, $key, $attributes);
        $this->checks[] = Operation::get($key, array_map(strval(...), array_keys($key)))->toItem($table->name, false);
        return $record;
    }

    /**
     * The loop may write, which does not change what it gets.
     *
     * @return \Generator<int, array<array-key, mixed>>
     */
    public function scan(Table $table, Query $query = new Query()): \Generator
    {
        $this->checkUsable(reading: true);
        return (new Scan($this->rpc, $table->name, $query, $this->start->startTs))->records();
    }

    /** @param array<array-key, mixed> $record */
    public function put(Table $table, array $record, ?Condition $condition = null): void
    {
        $this->write($table, Operation::put($record, $condition));
    }

    /**
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     */
    public function remove(Table $table, array $key, ?Condition $condition = null, ?array $attributes = null): void
    {
        $this->write($table, Operation::remove($key, $condition, $attributes));
    }

    /**
     * @param array<array-key, mixed> $key
     * @param array<array-key, int> $amounts
     */
    public function increment(Table $table, array $key, array $amounts): void
    {
        $this->write($table, Operation::increment($key, $amounts));
    }

    private function write(Table $table, Operation $op): void
    {
        $this->checkUsable(reading: false);
        $this->writes[] = $op->toItem($table->name, true);
    }

    private function checkUsable(bool $reading): void
    {
        if ($this->ended) {
            throw new InvalidException('the transaction has ended');
        }
        if ($reading && $this->writes !== []) {
            throw new InvalidException('a transaction does not see its own writes; read first');
        }
    }

    private function commit(): void
    {
        $request = new BatchRequest(['items' => [...$this->writes, ...$this->checks]]);
        $send = fn (TableServiceClient $t) => $t->transactionCommit($this->start, $request);
        if ($request->items !== []) {
            Batches::atomicResults($this->rpc->table($this->writes ? Access::WriteWithTokens : Access::Read, $send));
        }
    }

    /**
     * @internal
     * @template T
     * @param callable(self): T $work
     * @return T
     */
    public static function run(Rpc $rpc, callable $work): mixed
    {
        [$deadline, $pacer] = [Pacer::now() + $rpc->config->timeout, new Pacer(0.004, 0.25)];
        while (true) {
            $transaction = new self($rpc);
            try {
                $result = $work($transaction);
            } finally {
                $transaction->ended = true;
            }
            try {
                $transaction->commit();
                return $result;
            } catch (ConflictException $e) {
                Pacer::sleep(Pacer::now() < $deadline ? $pacer->next() : throw $e);
            }
        }
    }
}
