<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Exception\InvalidException;

/**
 * The values of generated enums as words in lower case, and back.
 *
 * @internal
 */
final class Enums
{
    /** @param class-string $enum */
    public static function value(string $enum, string $word): int
    {
        $values = self::values($enum);
        return $values[strtolower($word)]
            ?? throw new InvalidException("\"$word\" is not one of " . implode(', ', array_keys($values)));
    }

    /** @param class-string $enum */
    public static function word(string $enum, int $value): string
    {
        return array_flip(self::values($enum))[$value] ?? (string) $value;
    }

    /**
     * @param class-string $enum
     * @return array<string, int>
     */
    private static function values(string $enum): array
    {
        return array_map(intval(...), array_change_key_case((new \ReflectionClass($enum))->getConstants()));
    }
}
