<?php

declare(strict_types=1);

namespace Sds\Internal;

/**
 * Makes jittered pauses that double. Times are seconds.
 *
 * @internal
 */
final class Pacer
{
    public function __construct(private float $ceiling = 0.025, private readonly float $most = 2)
    {
    }

    public function next(float $least = 0): float
    {
        // A quota saves up only one second, so longer pauses than it asks for would waste it.
        $limit = $least > 0 ? min($this->ceiling, 0.4) : $this->ceiling;
        $this->ceiling = min(2 * $this->ceiling, $this->most);
        return max($least * random_int(1000, 1100), $limit * random_int(500, 1000)) / 1000;
    }

    public static function sleep(float $seconds): void
    {
        usleep(max((int) ($seconds * 1e6), 0));
    }

    public static function now(): float
    {
        return (float) hrtime(true) / 1e9;
    }
}
