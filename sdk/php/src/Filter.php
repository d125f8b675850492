<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\InvalidException;

/** An expression in the filter language. It selects the records of a Query, and is also a Condition. */
final class Filter extends Condition
{
    private const QUOTED_OR_PLACEHOLDER = "/'[^']*'?|\[(?:[^]]++|]])*+]?|\?/";

    /** Puts the arguments, quoted, in the places of the question marks: where('item == ?', $item). */
    public static function where(string $expression, bool|int|float|string ...$arguments): self
    {
        $literals = array_values(array_map(self::literal(...), $arguments));
        $places = 0;
        $fill = function (array $part) use ($literals, &$places): string {
            return $part[0] === '?' ? '(' . ($literals[$places++] ?? '') . ')' : (string) $part[0];
        };
        $text = preg_replace_callback(self::QUOTED_OR_PLACEHOLDER, $fill, $expression);
        if ($text === null || $places !== count($literals)) {
            $given = count($literals);
            throw new InvalidException("the filter has $places placeholders (?) but $given arguments");
        }
        return new self(null, $text);
    }

    /** Spells any attribute's name for a filter. */
    public static function quoteName(string $attribute): string
    {
        return '[' . str_replace(']', ']]', $attribute) . ']';
    }

    private static function literal(bool|int|float|string $value): string
    {
        return match (true) {
            is_string($value) => "'" . str_replace("'", "''", $value) . "'",
            is_bool($value) => $value ? 'true' : 'false',
            is_int($value) => (string) $value,
            is_finite($value) => sprintf('%.17e', $value), // whatever the settings for precision are
            default => throw new InvalidException('a number in a filter must be finite'),
        };
    }
}
