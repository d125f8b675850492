<?php

declare(strict_types=1);

namespace Sds;

/** Long work on a table that the servers have done. */
final class Job
{
    /**
     * @param int $faults counts what a verification found wrong
     * @param list<string> $findings describes the first faults, or the indexes that a restore left out
     */
    public function __construct(
        public readonly int $number,
        public readonly int $records,
        public readonly int $faults,
        public readonly array $findings,
    ) {
    }
}
