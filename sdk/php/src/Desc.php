<?php

declare(strict_types=1);

namespace Sds;

/** A descending part of a key. A plain name is an ascending one. */
final class Desc
{
    public function __construct(
        public readonly string $attribute,
    ) {
    }
}
