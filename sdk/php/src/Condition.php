<?php

declare(strict_types=1);

namespace Sds;

use Sds\Exception\InvalidException;
use Sds\Idl\OperatorType;
use Sds\Idl\SimpleCondition;
use Sds\Internal\Values;

/** Guards a put or a remove. A Filter is one too. */
class Condition
{
    /** The protocol has the stored value on the right. */
    private const MIRRORED = [
        '==' => OperatorType::EQUAL,
        '!=' => OperatorType::NOT_EQUAL,
        '<' => OperatorType::GREATER,
        '<=' => OperatorType::GREATER_OR_EQUAL,
        '>' => OperatorType::LESS,
        '>=' => OperatorType::LESS_OR_EQUAL,
    ];

    protected function __construct(public readonly ?SimpleCondition $simple, public readonly ?string $text = null)
    {
    }

    public static function exists(): self
    {
        return new self(new SimpleCondition(['rowExist' => true]));
    }

    public static function notExists(): self
    {
        return new self(new SimpleCondition(['rowExist' => false]));
    }

    /** compare('stock', '>', 0) holds while the stored stock is above 0. With nothing stored, only != holds. */
    public static function compare(string $attribute, string $operator, bool|int|float|string $value): self
    {
        $mirrored = self::MIRRORED[$operator]
            ?? throw new InvalidException("\"$operator\" is not one of " . implode(' ', array_keys(self::MIRRORED)));
        $datum = Values::toDatum($attribute, $value);
        return new self(new SimpleCondition(['operator' => $mirrored, 'field' => $attribute, 'value' => $datum]));
    }
}
