<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\ConditionFailedException;
use Sds\Idl\BatchOp;
use Sds\Idl\BatchRequest;
use Sds\Idl\TableServiceClient;
use Sds\Internal\Access;
use Sds\Internal\Batches;
use Sds\Internal\Rpc;
use Sds\Internal\Scan;
use Sds\Internal\Values;

/**
 * A handle on a table. A record is an array of bools, ints, floats and strings, which also hold binaries.
 * A list of them is a set, and null is left out.
 */
final class Table
{
    /** @internal */
    public function __construct(private readonly Rpc $rpc, public readonly string $name)
    {
    }

    /**
     * Returns the record, or only the named attributes of it, or null if there is none.
     *
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     * @return ?array<array-key, mixed>
     */
    public function get(array $key, ?array $attributes = null): ?array
    {
        $request = Operation::get($key, $attributes)->toItem($this->name, false)->request->getRequest;
        return Batches::found($this->rpc->table(Access::Read, fn (TableServiceClient $t) => $t->get($request)));
    }

    /**
     * Writes the attributes that the record holds, and leaves any others as they are.
     *
     * @param array<array-key, mixed> $record
     */
    public function put(array $record, ?Condition $condition = null): void
    {
        $this->write(Operation::put($record, $condition));
    }

    /**
     * Deletes the record, or only the named attributes. A missing record is no error.
     *
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     */
    public function remove(array $key, ?Condition $condition = null, ?array $attributes = null): void
    {
        $this->write(Operation::remove($key, $condition, $attributes));
    }

    private function write(Operation $op): void
    {
        $item = $op->toItem($this->name, $op->needsToken());
        $send = fn (TableServiceClient $t) => $item->action === BatchOp::PUT
            ? $t->put($item->request->putRequest)
            : $t->remove($item->request->removeRequest);
        if (!$this->rpc->table(Operation::accessOf([$op], $op->needsToken()), $send)->success) {
            throw new ConditionFailedException('the condition did not hold');
        }
    }

    /**
     * Adds to integer attributes, atomically, and returns the sums. What is missing starts from 0.
     *
     * @param array<array-key, mixed> $key
     * @param array<array-key, int> $amounts
     * @return array<array-key, int>
     */
    public function increment(array $key, array $amounts): array
    {
        $request = Operation::increment($key, $amounts)->toItem($this->name, true)->request->incrementRequest;
        $result = $this->rpc->table(Access::WriteWithTokens, fn (TableServiceClient $t) => $t->increment($request));
        return array_map(intval(...), Values::fromDatums($result->amounts));
    }

    /**
     * Runs up to 100 operations, not atomically. If any has a condition, all must be puts and removes.
     *
     * @param array<Operation> $operations
     * @return list<Result>
     */
    public function batch(array $operations): array
    {
        return Batches::run($this->rpc, $this->name, $operations);
    }

    /**
     * Runs up to 100 operations within one entity group, all or none.
     *
     * @param array<Operation> $operations
     * @return list<Result>
     */
    public function groupBatch(array $operations): array
    {
        $request = new BatchRequest(['items' => Operation::toItems($operations, $this->name, true)]);
        $send = fn (TableServiceClient $t) => $t->groupBatch($request);
        $access = Operation::accessOf($operations, true);
        return $operations === [] ? [] : Batches::atomicResults($this->rpc->table($access, $send));
    }

    /**
     * Yields records in key order. It fetches pages as it goes, at the pace of the table's quota.
     *
     * @return \Generator<int, array<array-key, mixed>>
     */
    public function scan(Query $query = new Query()): \Generator
    {
        return (new Scan($this->rpc, $this->name, $query))->records();
    }

    /** Returns the first page of a scan. Pass its next as start for the following one. */
    public function scanPage(Query $query = new Query()): Page
    {
        return (new Scan($this->rpc, $this->name, $query))->firstPage();
    }

    /** Counts on the server what scan would yield. */
    public function count(Query $query = new Query()): int
    {
        return (new Scan($this->rpc, $this->name, $query))->count();
    }

    public function bulkWriter(): BulkWriter
    {
        return new BulkWriter($this->rpc, $this->name);
    }

    /**
     * Returns a reader that starts at stored positions, or else at the oldest change.
     *
     * @param array<int, int> $positions
     */
    public function stream(string $name, array $positions = []): StreamReader
    {
        return new StreamReader($this->rpc, $this->name, $name, $positions);
    }
}
