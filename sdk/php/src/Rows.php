<?php

declare(strict_types=1);

namespace Sds;

/** The answer to a query. */
final class Rows
{
    /**
     * @param array<array-key, string> $columns
     * @param array<array-key, array<array-key, mixed>> $rows leave out the columns that are NULL
     */
    public function __construct(
        public readonly array $columns,
        public readonly array $rows,
        public readonly int $recordsRead,
    ) {
    }
}
