<?php

declare(strict_types=1);

namespace Sds;

/** One page of a scan. */
final class Page
{
    /**
     * @param list<array<array-key, mixed>> $records may be few, or none, even though more follow
     * @param ?array<array-key, mixed> $next the start of the following page, or null at the end
     */
    public function __construct(public readonly array $records, public readonly ?array $next)
    {
    }
}
