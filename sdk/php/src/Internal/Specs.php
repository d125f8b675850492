<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Desc;
use Sds\Exception\ExistsException;
use Sds\Exception\InvalidException;
use Sds\Idl;
use Sds\Idl\DataType;
use Sds\Idl\EntityGroupSpec;
use Sds\Idl\GlobalSecondaryIndexSpec;
use Sds\Idl\KeySpec;
use Sds\Idl\LocalSecondaryIndexSpec;
use Sds\Idl\ProvisionThroughput;
use Sds\Idl\SecondaryIndexConsistencyMode;
use Sds\Idl\StreamViewType;
use Sds\Idl\TableMetadata;
use Sds\Idl\TableSchema;
use Sds\IndexSpec;
use Sds\StreamSpec;
use Sds\TableChange;
use Sds\TableSpec;

/**
 * The definition of a table as the protocol has it, and back.
 *
 * @internal
 */
final class Specs
{
    public static function toWire(TableSpec $spec): Idl\TableSpec
    {
        $schema = new TableSchema([
            'entityGroup' => self::toGroup($spec->group, $spec->hashed),
            'primaryIndex' => self::toKey($spec->primary),
            'preSplits' => $spec->preSplits,
        ]);
        return self::apply($schema, new TableChange(
            addAttributes: $spec->attributes,
            addIndexes: $spec->indexes,
            addStreams: $spec->streams,
            transactional: $spec->transactional ?: null,
            ttlSeconds: $spec->ttlSeconds,
            readUnits: $spec->readUnits,
            writeUnits: $spec->writeUnits,
        ));
    }

    public static function apply(TableSchema $schema, TableChange $change): Idl\TableSpec
    {
        $indexes = (array) $schema->secondaryIndexes + (array) $schema->globalSecondaryIndexes;
        $added = array_map(self::toIndex(...), $change->addIndexes);
        $indexes = self::edit('index', $indexes, $added, $change->dropIndexes);
        $global = array_filter($indexes, fn (mixed $index): bool => $index instanceof GlobalSecondaryIndexSpec);
        $types = array_map(fn (string $type): int => Enums::value(DataType::class, $type), $change->addAttributes);
        $streams = array_map(self::toStream(...), $change->addStreams);
        if (($change->ttlSeconds ?? 0) >= 2 ** 31) {
            throw new InvalidException('the TTL is too long; 0 is for ever');
        }
        $edited = new TableSchema([
            'attributes' => self::edit('attribute', (array) $schema->attributes, $types, $change->dropAttributes),
            'streams' => self::edit('stream', (array) $schema->streams, $streams, $change->dropStreams),
            'secondaryIndexes' => array_diff_key($indexes, $global),
            'globalSecondaryIndexes' => $global,
            'ttl' => $change->ttlSeconds,
            'enableTransaction' => $change->transactional,
        ] + get_object_vars($schema));
        $units = ['readCapacity' => $change->readUnits, 'writeCapacity' => $change->writeUnits];
        $metadata = new TableMetadata(['throughput' => new ProvisionThroughput($units)]);
        return new Idl\TableSpec(['schema' => $edited, 'metadata' => $metadata]);
    }

    /**
     * @param array<array-key, mixed> $present
     * @param array<array-key, mixed> $added
     * @param list<string> $dropped
     * @return array<array-key, mixed>
     */
    private static function edit(string $kind, array $present, array $added, array $dropped): array
    {
        if (($name = array_key_first(array_intersect_key($added, $present))) !== null) {
            throw new ExistsException("the table already has the $kind \"$name\"");
        }
        if (($name = array_key_first(array_diff_key(array_flip($dropped), $present))) !== null) {
            throw new InvalidException("the table has no $kind \"$name\"");
        }
        return array_diff_key($present, array_flip($dropped)) + $added;
    }

    private static function toIndex(IndexSpec $x): GlobalSecondaryIndexSpec|LocalSecondaryIndexSpec
    {
        [$key, $group] = [self::toKey($x->key), self::toGroup($x->group, $x->hashed)];
        $common = ['projections' => $x->projections, 'unique' => $x->unique];
        if ($x->kind === 'global') {
            return new GlobalSecondaryIndexSpec($common + ['indexEntityGroup' => $group, 'indexPrimaryKey' => $key]);
        }
        if ($group !== null) {
            throw new InvalidException('an index with a group of its own must be of the kind global');
        }
        $mode = Enums::value(SecondaryIndexConsistencyMode::class, $x->kind);
        return new LocalSecondaryIndexSpec($common + ['indexSchema' => $key, 'consistencyMode' => $mode]);
    }

    private static function toStream(StreamSpec $s): Idl\StreamSpec
    {
        return new Idl\StreamSpec([
            'viewType' => Enums::value(StreamViewType::class, $s->view),
            'attributes' => $s->attributes,
            'retention' => $s->retentionSeconds,
        ]);
    }

    /**
     * @param list<string|Desc> $key
     * @return list<KeySpec>
     */
    private static function toKey(array $key): array
    {
        return array_map(fn (string|Desc $part): KeySpec => new KeySpec(
            $part instanceof Desc ? ['attribute' => $part->attribute, 'asc' => false] : ['attribute' => $part]
        ), $key);
    }

    /** @param list<string|Desc> $group */
    private static function toGroup(array $group, bool $hashed): ?EntityGroupSpec
    {
        if ($group === []) {
            return $hashed ? throw new InvalidException('only an entity group can be hashed') : null;
        }
        return new EntityGroupSpec(['attributes' => self::toKey($group), 'enableHash' => $hashed]);
    }

    public static function fromWire(Idl\TableSpec $spec): TableSpec
    {
        $schema = $spec->schema;
        $local = fn (LocalSecondaryIndexSpec $x): IndexSpec => new IndexSpec(
            self::fromKey($x->indexSchema),
            Enums::word(SecondaryIndexConsistencyMode::class, $x->consistencyMode),
            array_values((array) $x->projections),
            $x->unique,
        );
        $global = fn (GlobalSecondaryIndexSpec $x): IndexSpec => new IndexSpec(
            self::fromKey($x->indexPrimaryKey),
            'global',
            array_values((array) $x->projections),
            $x->unique,
            self::fromKey($x->indexEntityGroup->attributes ?? []),
            $x->indexEntityGroup->enableHash ?? false,
        );
        $stream = fn (Idl\StreamSpec $s): StreamSpec => new StreamSpec(
            Enums::word(StreamViewType::class, $s->viewType),
            array_values((array) $s->attributes),
            (int) $s->retention,
        );
        return new TableSpec(
            array_map(fn (int $type): string => Enums::word(DataType::class, $type), $schema->attributes),
            self::fromKey($schema->primaryIndex),
            self::fromKey($schema->entityGroup->attributes ?? []),
            $schema->entityGroup->enableHash ?? false,
            array_map($local, (array) $schema->secondaryIndexes)
                + array_map($global, (array) $schema->globalSecondaryIndexes),
            array_map($stream, (array) $schema->streams),
            (bool) $schema->enableTransaction,
            max($schema->ttl, 0),
            $spec->metadata->throughput->readCapacity ?? 0,
            $spec->metadata->throughput->writeCapacity ?? 0,
            $schema->preSplits,
        );
    }

    /**
     * @param ?array<KeySpec> $key
     * @return list<string|Desc>
     */
    private static function fromKey(?array $key): array
    {
        $part = fn (KeySpec $k): string|Desc => $k->asc ? $k->attribute : new Desc($k->attribute);
        return array_values(array_map($part, $key ?? []));
    }
}
