<?php

declare(strict_types=1);

namespace Sds;

/** A stream of a table's changes. */
final class StreamSpec
{
    /**
     * @param string $view record_image, mutate_log or keys_only
     * @param list<string> $attributes those that are tracked; none means all
     * @param int $retentionSeconds 0 is a day
     */
    public function __construct(
        public readonly string $view = 'record_image',
        public readonly array $attributes = [],
        public readonly int $retentionSeconds = 0,
    ) {
    }
}
