<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\InvalidException;
use Sds\Idl\BatchOp;
use Sds\Idl\BatchRequestItem;
use Sds\Idl\GetRequest;
use Sds\Idl\IncrementRequest;
use Sds\Idl\PutRequest;
use Sds\Idl\RemoveRequest;
use Sds\Idl\Request;
use Sds\Internal\Access;
use Sds\Internal\Values;

/** The call of a Table of the same name, for a batch. */
final class Operation
{
    /** @param array<string, mixed> $fields those of the request */
    private function __construct(
        private readonly int $action,
        private readonly array $fields,
        private readonly ?Condition $condition = null,
        private readonly ?string $table = null,
    ) {
    }

    /**
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     */
    public static function get(array $key, ?array $attributes = null): self
    {
        return new self(BatchOp::GET, ['keys' => Values::toKey($key), 'attributes' => $attributes]);
    }

    /** @param array<array-key, mixed> $record */
    public static function put(array $record, ?Condition $condition = null): self
    {
        return new self(BatchOp::PUT, ['record' => Values::toRecord($record)], $condition);
    }

    /**
     * @param array<array-key, mixed> $key
     * @param ?list<string> $attributes
     */
    public static function remove(array $key, ?Condition $condition = null, ?array $attributes = null): self
    {
        return new self(BatchOp::REMOVE, ['keys' => Values::toKey($key), 'attributes' => $attributes], $condition);
    }

    /**
     * @param array<array-key, mixed> $key
     * @param array<array-key, int> $amounts
     */
    public static function increment(array $key, array $amounts): self
    {
        return new self(BatchOp::INCREMENT, ['keys' => Values::toKey($key), 'amounts' => Values::toKey($amounts)]);
    }

    /** Returns this operation for one table, as Client::atomicBatch needs it. */
    public function in(Table $table): self
    {
        return new self($this->action, $this->fields, $this->condition, $table->name);
    }

    /** @internal */
    public function isConditional(): bool
    {
        return $this->condition !== null;
    }

    /** @internal */
    public function needsToken(): bool
    {
        return $this->action === BatchOp::INCREMENT || $this->isConditional();
    }

    /**
     * @internal
     * @param array<self> $operations
     */
    public static function accessOf(array $operations, bool $tokens): Access
    {
        $writes = array_filter($operations, fn (self $op): bool => $op->action !== BatchOp::GET);
        return $writes === [] ? Access::Read : ($tokens ? Access::WriteWithTokens : Access::Write);
    }

    /**
     * @internal
     * @param array<self> $operations
     * @return list<BatchRequestItem>
     */
    public static function toItems(array $operations, ?string $table, bool $tokens): array
    {
        return array_values(array_map(fn (self $op): BatchRequestItem => $op->toItem($table, $tokens), $operations));
    }

    /**
     * @internal
     * @param ?string $table null if the operation must name its own
     */
    public function toItem(?string $table, bool $withToken): BatchRequestItem
    {
        $table ??= $this->table ?? throw new InvalidException('an operation names no table; give it one with in');
        if (($this->table ?? $table) !== $table) {
            throw new InvalidException('an operation is for another table');
        }
        $fields = $this->fields + [
            'tableName' => $table,
            'token' => $withToken ? bin2hex(random_bytes(16)) : null,
            'condition' => $this->condition?->simple,
            'filter' => $this->condition?->text,
        ];
        return new BatchRequestItem(['action' => $this->action, 'request' => new Request(match ($this->action) {
            BatchOp::GET => ['getRequest' => new GetRequest($fields)],
            BatchOp::PUT => ['putRequest' => new PutRequest($fields)],
            BatchOp::REMOVE => ['removeRequest' => new RemoveRequest($fields)],
            default => ['incrementRequest' => new IncrementRequest($fields)],
        })]);
    }
}
