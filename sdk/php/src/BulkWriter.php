<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\ExistsException;
use Sds\Exception\InvalidException;
use Sds\Exception\TooLargeException;
use Sds\Idl\BatchOp;
use Sds\Idl\BatchRequestItem;
use Sds\Internal\Access;
use Sds\Internal\Batches;
use Sds\Internal\Rpc;
use Sds\Internal\Values;

/**
 * Writes records in batches, in order and each once, at the pace of the table's quota. Flush it at the end.
 *
 * A write stays pending until it has been applied, also after an error, so flush can be called again.
 * If the table refuses one, those before it are written and it is the first that is pending.
 */
final class BulkWriter
{
    private const MAX_OPERATIONS = 100;

    /** @var list<BatchRequestItem> */
    private array $pending = [];

    /** @internal */
    public function __construct(private readonly Rpc $rpc, private readonly string $table)
    {
    }

    /** @param array<array-key, mixed> $record */
    public function put(array $record): void
    {
        $this->add(Operation::put($record));
    }

    /** @param array<array-key, mixed> $key */
    public function remove(array $key): void
    {
        $this->add(Operation::remove($key));
    }

    private function add(Operation $op): void
    {
        $this->pending[] = $op->toItem($this->table, true);
        if (count($this->pending) >= self::MAX_OPERATIONS) {
            $this->flush();
        }
    }

    /** Counts the writes that are not known to be applied. */
    public function pending(): int
    {
        return count($this->pending);
    }

    /**
     * Gives up the first pending write, and returns its record or key.
     *
     * @return ?array<array-key, mixed>
     */
    public function skip(): ?array
    {
        $item = array_shift($this->pending);
        return $item === null ? null : match ($item->action) {
            BatchOp::PUT => Values::fromDatums($item->request->putRequest->record),
            default => Values::fromDatums($item->request->removeRequest->keys),
        };
    }

    /** Returns once nothing is pending. */
    public function flush(): void
    {
        $size = self::MAX_OPERATIONS;
        while ($this->pending !== []) {
            $items = array_slice($this->pending, 0, $size);
            try {
                $done = count(Batches::sendPart($this->rpc, $items, Access::WriteWithTokens));
                $this->pending = array_slice($this->pending, $done);
            } catch (TooLargeException | InvalidException | ExistsException $e) {
                $size = intdiv(count($items), 2) ?: throw $e; // to fit a request, or to find the write at fault
            }
        }
    }
}
