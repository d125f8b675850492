<?php

declare(strict_types=1);

namespace Sds;

/** The outcome of the Operation at the same position. */
final class Result
{
    /**
     * @param bool $held false only if its condition failed
     * @param ?array<array-key, mixed> $record what a get found, or the sums after an increment
     */
    public function __construct(public readonly bool $held, public readonly ?array $record = null)
    {
    }
}
