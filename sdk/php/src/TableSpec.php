<?php

declare(strict_types=1);

namespace Sds;

/** The definition of a table. */
final class TableSpec
{
    /**
     * @param array<array-key, string> $attributes the type of each, such as string, int64 or binary_set
     * @param list<string|Desc> $primary
     * @param list<string|Desc> $group
     * @param array<array-key, IndexSpec> $indexes
     * @param array<array-key, StreamSpec> $streams
     * @param int $ttlSeconds 0 is for ever
     * @param int $readUnits a second's capacity units; 0 is no quota of the table's own
     */
    public function __construct(
        public readonly array $attributes,
        public readonly array $primary,
        public readonly array $group = [],
        public readonly bool $hashed = false,
        public readonly array $indexes = [],
        public readonly array $streams = [],
        public readonly bool $transactional = false,
        public readonly int $ttlSeconds = 0,
        public readonly int $readUnits = 0,
        public readonly int $writeUnits = 0,
        public readonly int $preSplits = 1,
    ) {
    }
}
