<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\UnsupportedException;
use Sds\Idl\AdminServiceClient;
use Sds\Idl\MutationType;
use Sds\Idl\ReadStreamRequest;
use Sds\Idl\StreamMessage;
use Sds\Idl\TopicPartitionState;
use Sds\Internal\Enums;
use Sds\Internal\Rpc;
use Sds\Internal\Values;

/** A place in a stream of a table's changes. */
final class StreamReader
{
    private const PAGE = 1000;
    private const MAX_WAIT_SECONDS = 5;

    /**
     * @internal
     * @param array<int, int> $at
     */
    public function __construct(
        private readonly Rpc $rpc,
        private readonly string $table,
        private readonly string $name,
        private array $at,
    ) {
    }

    /**
     * Returns the place after the last change that was yielded. Store it once that is dealt with,
     * and a new reader resumes there.
     *
     * @return array<int, int>
     */
    public function positions(): array
    {
        return $this->at;
    }

    public function skipToEnd(): void
    {
        $this->at = $this->end();
    }

    /**
     * Yields the changes up to the stream's present end.
     *
     * @return \Generator<int, Change>
     */
    public function catchUp(): \Generator
    {
        return $this->changes(0, $this->end());
    }

    /**
     * Yields the changes, and waits for new ones for ever.
     *
     * @return \Generator<int, Change>
     */
    public function follow(): \Generator
    {
        return $this->changes((int) (1000 * min(self::MAX_WAIT_SECONDS, $this->rpc->config->timeout / 2)), []);
    }

    /** @return array<int, int> */
    private function end(): array
    {
        $read = fn (AdminServiceClient $a) => $a->getLatestStreamCheckpoint($this->table, $this->name);
        return self::offsets($this->rpc->admin($read)->partitionStates);
    }

    /**
     * @param array<int, int> $end
     * @return \Generator<int, Change>
     */
    private function changes(int $waitMs, array $end): \Generator
    {
        $stream = ['tableName' => $this->table, 'topicName' => $this->name, 'limit' => self::PAGE, 'waitMs' => $waitMs];
        $state = fn (int $id, int $offset) => new TopicPartitionState(['partitionId' => $id, 'offset' => $offset]);
        $isBehind = fn (int $offset, int $id): bool => $offset < ($end[$id] ?? PHP_INT_MAX);
        do {
            $positions = array_map($state, array_keys($this->at), $this->at);
            $request = new ReadStreamRequest($stream + ['positions' => $positions]);
            $page = $this->rpc->admin(fn (AdminServiceClient $a) => $a->readStream($request));
            $messages = (array) $page->messages;
            // Every partition needs a position before the first yield, or resuming would leave some out.
            $this->at = self::offsets([...$page->positions, ...array_reverse($messages)]);
            foreach ($messages as $message) {
                $change = self::toChange($message);
                $this->at[$message->partitionId] = $message->offset + 1;
                yield $change;
            }
            $this->at = self::offsets($page->positions);
        } while (array_filter($this->at, $isBehind, ARRAY_FILTER_USE_BOTH) !== []);
    }

    /**
     * @param array<TopicPartitionState|StreamMessage> $places
     * @return array<int, int>
     */
    private static function offsets(array $places): array
    {
        $offsets = [];
        foreach ($places as $place) {
            $offsets[$place->partitionId] = $place->offset;
        }
        return $offsets;
    }

    private static function toChange(StreamMessage $message): Change
    {
        $payload = current(array_filter([$message->image, $message->mutation, $message->keys]))
            ?: throw new UnsupportedException('the view of this stream needs a newer SDK');
        $log = $message->mutation ?? null;
        return new Change(
            Values::fromDatums($payload->record),
            $message->image->rowDeleted ?? $log->rowDeleted ?? false,
            $payload->timestamp,
            $payload->sequence,
            $log === null ? null : Enums::word(MutationType::class, $log->type),
            Values::fromDatums($log->amounts ?? []),
        );
    }
}
