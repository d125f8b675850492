<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Idl\ScanAction;
use Sds\Idl\ScanOp;
use Sds\Idl\ScanRequest;
use Sds\Idl\TableServiceClient;
use Sds\Page;
use Sds\Query;

/**
 * One run of a query, a page at a time.
 *
 * @internal
 */
final class Scan
{
    private const SNAPSHOT = '$snapshot';
    private const MAX_PAGE = 1000;

    private readonly ScanRequest $request;
    private readonly int $limit;

    public function __construct(private readonly Rpc $rpc, string $table, Query $query, ?int $snapshot = null)
    {
        $this->limit = $query->limit;
        $this->request = new ScanRequest([
            'tableName' => $table,
            'indexName' => $query->index,
            'startKey' => Values::toKey($query->start + $query->prefix + array_filter([self::SNAPSHOT => $snapshot])),
            'stopKey' => Values::toKey($query->stop + $query->prefix),
            'includeStop' => $query->prefix !== [] && $query->stop === [], // the prefix may be a whole key
            'attributes' => $query->attributes,
            'condition' => $query->filter?->text,
            'limit' => min($query->pageSize, self::MAX_PAGE),
            'reverse' => $query->reverse,
        ]);
    }

    /** @return \Generator<int, Page> */
    private function pages(bool $counting = false): \Generator
    {
        [$request, $pacer] = [$this->request, new Pacer(most: 0.4)];
        for ($left = $this->limit; $left > 0;) {
            $request->limit = min($request->limit, $left);
            $page = $this->rpc->table(Access::Read, fn (TableServiceClient $t) => $t->scan($request));
            $records = array_values(array_map(Values::fromDatums(...), (array) $page->records));
            $next = Values::fromDatums($page->nextStartKey);
            unset($next[self::SNAPSHOT]); // or it could not be kept for long
            yield new Page($records, $next ?: null);
            $left = $page->nextStartKey ? $left - ($counting ? self::sum($records) : count($records)) : 0;
            $request->startKey = $page->nextStartKey;
            if ($left > 0 && $page->throttled) {
                Pacer::sleep($pacer->next($page->retryAfterMs / 1000));
            }
        }
    }

    /** @param list<array<array-key, mixed>> $counts */
    private static function sum(array $counts): int
    {
        return (int) array_sum(array_map(intval(...), array_column($counts, 'count')));
    }

    /** @return \Generator<int, array<array-key, mixed>> */
    public function records(): \Generator
    {
        foreach ($this->pages() as $page) {
            foreach ($page->records as $record) { // yield from would repeat its keys
                yield $record;
            }
        }
    }

    public function firstPage(): Page
    {
        return $this->pages()->current() ?? new Page([], null);
    }

    public function count(): int
    {
        $this->request->action = new ScanAction(['action' => ScanOp::COUNT]);
        $this->request->attributes = [];
        $total = 0;
        foreach ($this->pages(counting: true) as $page) {
            $total += self::sum($page->records);
        }
        return $total;
    }
}
