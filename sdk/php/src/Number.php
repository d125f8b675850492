<?php

declare(strict_types=1);

namespace Sds;

final class Number
{
    /** Rounds a number so that it fits an attribute of type float. SDS itself never rounds. */
    public static function float32(float $number): float
    {
        return (float) current((array) unpack('f', pack('f', $number)));
    }
}
