<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\InvalidException;

/** Selects records in key order. Without arguments it reads the whole table. */
final class Query
{
    /**
     * @param array<array-key, mixed> $prefix the leading attributes of the key, or all of them
     * @param array<array-key, mixed> $start included. Like stop, it follows the direction and may leave out the prefix.
     * @param array<array-key, mixed> $stop excluded if it is a whole key; a shorter one includes everything under it
     * @param ?list<string> $attributes
     */
    public function __construct(
        public readonly ?string $index = null,
        public readonly array $prefix = [],
        public readonly array $start = [],
        public readonly array $stop = [],
        public readonly bool $reverse = false,
        public readonly ?Filter $filter = null,
        public readonly ?array $attributes = null,
        public readonly int $limit = PHP_INT_MAX,
        public readonly int $pageSize = 1000,
    ) {
        if ($pageSize < 1 || $limit < 0) {
            throw new InvalidException('the page size must be positive, and the limit not negative');
        }
        foreach (array_keys($prefix) as $name) {
            foreach ([$start + $prefix, $stop + $prefix] as $bound) {
                if (self::comparable($bound[$name]) !== self::comparable($prefix[$name])) {
                    throw new InvalidException("a bound and the prefix differ in attribute \"$name\"");
                }
            }
        }
    }

    /** 5 and 5.0 are one value. */
    private static function comparable(mixed $value): mixed
    {
        return is_float($value) && abs($value) < PHP_INT_MAX && floor($value) === $value ? (int) $value : $value;
    }
}
