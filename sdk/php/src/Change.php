<?php

declare(strict_types=1);

namespace Sds;

/** A message of a stream. Each comes at least once, and those of one record come in order. */
final class Change
{
    /**
     * @param array<array-key, mixed> $record
     * @param int $sequence rises with each change to the record, so one that does not is a repeat
     * @param ?string $mutation in a mutate_log stream: put, delete or increment
     * @param array<array-key, mixed> $amounts what such an increment added
     */
    public function __construct(
        public readonly array $record,
        public readonly bool $deleted,
        public readonly int $timeMs,
        public readonly int $sequence,
        public readonly ?string $mutation,
        public readonly array $amounts,
    ) {
    }
}
