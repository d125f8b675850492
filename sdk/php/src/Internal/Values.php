<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Exception\InvalidException;
use Sds\Exception\UnsupportedException;
use Sds\Idl\DataType;
use Sds\Idl\Datum;
use Sds\Idl\Value;

/**
 * Native values as the protocol's datums, and back.
 *
 * @internal
 */
final class Values
{
    private const TO_SET = DataType::BOOL_SET - DataType::BOOL;
    private const STEMS = [
        DataType::BOOL => 'bool',
        DataType::INT8 => 'int8',
        DataType::INT16 => 'int16',
        DataType::INT32 => 'int32',
        DataType::INT64 => 'int64',
        DataType::FLOAT => 'double',
        DataType::DOUBLE => 'double',
        DataType::STRING => 'string',
        DataType::BINARY => 'binary',
        DataType::RAWBINARY => 'binary',
    ];

    /**
     * @param array<array-key, mixed> $key
     * @return array<array-key, Datum>
     */
    public static function toKey(array $key): array
    {
        $names = array_keys($key);
        return array_combine($names, array_map(self::toDatum(...), $names, $key));
    }

    /**
     * @param array<array-key, mixed> $record
     * @return array<array-key, Datum>
     */
    public static function toRecord(array $record): array
    {
        return self::toKey(array_filter($record, fn (mixed $value): bool => $value !== null));
    }

    public static function toDatum(int|string $name, mixed $value): Datum
    {
        if (is_array($value)) {
            // A plain copy would still share those members that are references.
            $value = array_map(fn (mixed $member): mixed => $member, $value);
        }
        $type = is_array($value) ? self::memberType($name, $value) + self::TO_SET : self::typeOf($name, $value);
        return new Datum(['type' => $type, 'value' => new Value([self::fieldOf($name, $type) => $value])]);
    }

    /** Gives the widest type of the value's kind, which the server narrows if nothing is lost. */
    private static function typeOf(int|string $name, mixed $value): int
    {
        return match (true) {
            is_bool($value) => DataType::BOOL,
            is_int($value) => DataType::INT64,
            is_float($value) => DataType::DOUBLE,
            is_string($value) => preg_match('//u', $value) === 1 ? DataType::STRING : DataType::BINARY,
            default => throw new InvalidException("attribute \"$name\" holds " . get_debug_type($value)
                . ', not a bool, int, float or string, nor a list of those'),
        };
    }

    /** @param array<array-key, mixed> $members */
    private static function memberType(int|string $name, array $members): int
    {
        if (array_filter(array_keys($members), is_string(...))) {
            throw new InvalidException("attribute \"$name\": a set is a list, and has no keys");
        }
        $typeOf = fn (mixed $member): int => is_string($member) ? DataType::BINARY : self::typeOf($name, $member);
        $types = array_values(array_unique(array_map($typeOf, $members)));
        $isDouble = fn (mixed $member): bool => is_float($member) || is_int($member) && abs($member) <= 2 ** 53;
        return match (true) {
            count($types) <= 1 => $types[0] ?? DataType::BOOL,
            count(array_filter($members, $isDouble)) === count($members) => DataType::DOUBLE,
            default => throw new InvalidException("attribute \"$name\": the members of a set must have one type"),
        };
    }

    private static function fieldOf(int|string $name, int $type): string
    {
        $isSet = $type >= DataType::BOOL_SET;
        $stem = self::STEMS[$isSet ? $type - self::TO_SET : $type]
            ?? throw new UnsupportedException("the type of attribute \"$name\" needs a newer SDK");
        return $stem . ($isSet ? 'SetValue' : 'Value');
    }

    /**
     * @param ?array<array-key, mixed> $datums
     * @return array<array-key, mixed>
     */
    public static function fromDatums(?array $datums): array
    {
        $record = [];
        /** @var Datum $datum */
        foreach ($datums ?? [] as $name => $datum) {
            $record[$name] = get_object_vars($datum->value)[self::fieldOf($name, $datum->type)];
        }
        return $record;
    }
}
