<?php

declare(strict_types=1);

namespace Sds;

/** An index. Only a global one has a group of its own, which may be hashed. */
final class IndexSpec
{
    /**
     * @param list<string|Desc> $key
     * @param string $kind eager, lazy, immutable or global
     * @param list<string> $projections
     * @param list<string|Desc> $group
     */
    public function __construct(
        public readonly array $key,
        public readonly string $kind = 'eager',
        public readonly array $projections = [],
        public readonly bool $unique = false,
        public readonly array $group = [],
        public readonly bool $hashed = false,
    ) {
    }
}
