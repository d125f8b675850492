<?php

declare(strict_types=1);

namespace Sds;

/** What Client::alterTable does. Everything that it leaves out stays. */
final class TableChange
{
    /**
     * @param array<array-key, string> $addAttributes
     * @param list<string> $dropAttributes
     * @param array<array-key, IndexSpec> $addIndexes
     * @param list<string> $dropIndexes
     * @param array<array-key, StreamSpec> $addStreams
     * @param list<string> $dropStreams
     */
    public function __construct(
        public readonly array $addAttributes = [],
        public readonly array $dropAttributes = [],
        public readonly array $addIndexes = [],
        public readonly array $dropIndexes = [],
        public readonly array $addStreams = [],
        public readonly array $dropStreams = [],
        public readonly ?bool $transactional = null,
        public readonly ?int $ttlSeconds = null,
        public readonly ?int $readUnits = null,
        public readonly ?int $writeUnits = null,
    ) {
    }
}
