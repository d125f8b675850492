<?php

declare(strict_types=1);

namespace Sds\Test;

use Sds\{Client, Condition, Config, Desc, Filter, IndexSpec, Operation, Query};
use Sds\{StreamSpec, Table, TableChange, TableSpec, Transaction};
use Sds\Exception\{ExistsException, InvalidException, SdsException};
use Sds\Idl\TableState;

final class Steps
{
    private Client $client;

    public function answer(string $line): string
    {
        try {
            $answer = ['result' => self::encode($this->run(self::decode(json_decode($line, true))))];
        } catch (SdsException $e) {
            $answer = ['error' => (new \ReflectionClass($e))->getShortName(), 'message' => $e->getMessage()];
        }
        return json_encode($answer, JSON_THROW_ON_ERROR);
    }

    private static function decode(mixed $value): mixed
    {
        return !is_array($value) ? $value : match (array_key_first($value)) {
            '$int' => (int) $value['$int'],
            '$float' => unpack('E', hex2bin($value['$float']))[1],
            '$bytes', '$octets' => hex2bin(current($value)),
            '$set' => self::decode($value['$set']),
            default => array_map(self::decode(...), $value),
        };
    }

    private static function encode(mixed $value): mixed
    {
        return match (true) {
            is_int($value) => ['$int' => (string) $value],
            is_float($value) => ['$float' => bin2hex(pack('E', $value))],
            is_string($value) => ['$octets' => bin2hex($value)],
            is_array($value) => array_map(self::encode(...), $value),
            $value instanceof Desc => "-{$value->attribute}",
            is_object($value) => self::encode(array_combine(
                array_map(strtolower(...), preg_replace('/[A-Z]/', '_$0', array_keys(get_object_vars($value)))),
                get_object_vars($value),
            )),
            default => $value,
        };
    }

    private static function condition(array $step): ?Condition
    {
        return match (true) {
            isset($step['exists']) => $step['exists'] ? Condition::exists() : Condition::notExists(),
            isset($step['compare']) => Condition::compare(...$step['compare']),
            default => isset($step['where']) ? Filter::where(...$step['where']) : null,
        };
    }

    private function operation(array $step): Operation
    {
        $op = match ($step['do']) {
            'get' => Operation::get($step['key'], $step['attributes'] ?? null),
            'put' => Operation::put($step['record'], self::condition($step)),
            'remove' => Operation::remove($step['key'], self::condition($step), $step['attributes'] ?? null),
            'increment' => Operation::increment($step['key'], $step['by']),
        };
        return isset($step['table']) ? $op->in($this->client->table($step['table'])) : $op;
    }

    private static function query(array $step): Query
    {
        $names = array_flip(['index', 'prefix', 'start', 'stop', 'reverse', 'attributes', 'limit', 'page_size']);
        return new Query(...self::settings(array_intersect_key($step, $names)), filter: self::condition($step));
    }

    /** Makes named arguments. */
    private static function settings(array $given): array
    {
        $arguments = [];
        foreach ($given as $name => $value) {
            $arguments[lcfirst(str_replace('_', '', ucwords($name, '_')))] = match ($name) {
                'primary', 'group', 'key' => array_map(fn ($p) => $p[0] === '-' ? new Desc(substr($p, 1)) : $p, $value),
                'indexes', 'add_indexes' => array_map(fn ($x) => new IndexSpec(...self::settings($x)), $value),
                'streams', 'add_streams' => array_map(fn ($s) => new StreamSpec(...self::settings($s)), $value),
                default => $value,
            };
        }
        return $arguments;
    }

    private function run(array $s): mixed
    {
        if ($s['do'] === 'connect') {
            $others = [$s['endpoint'], $s['ca_file'], $s['timeout_ms'] / 1000, $s['max_attempts']];
            $this->client = new Client(new Config($s['key_id'], $s['secret'], ...$others));
            return null;
        }
        [$client, $name] = [$this->client, $s['table'] ?? ''];
        $table = $client->table($name);
        $operations = fn (): array => array_map($this->operation(...), $s['steps']);
        return match ($s['do']) {
            'get' => $table->get($s['key'], $s['attributes'] ?? null),
            'put' => $table->put($s['record'], self::condition($s)),
            'remove' => $table->remove($s['key'], self::condition($s), $s['attributes'] ?? null),
            'increment' => $table->increment($s['key'], $s['by']),
            'batch' => $table->batch($operations()),
            'group_batch' => $table->groupBatch($operations()),
            'atomic_batch' => $client->atomicBatch($operations()),
            'scan' => iterator_to_array($table->scan(self::query($s))),
            'page' => $table->scanPage(self::query($s)),
            'count' => $table->count(self::query($s)),
            'drain' => self::drain($table->scan(self::query($s))),
            'misuse' => self::misuse($table),
            'bulk' => self::bulk($table, $s['steps']),
            'changes' => self::changes($table, $s),
            'transact' => $this->transact($s['steps']),
            'create' => $client->createTable($name, new TableSpec(...self::settings($s['spec']))),
            'describe' => $client->describeTable($name),
            'sql' => array_values((array) $client->sql($s['statement'], $s['record'])),
            'list' => $client->listTables(),
            'alter' => $client->alterTable($name, new TableChange(...self::settings($s['change']))),
            'rename' => $client->renameTable($name, $s['to']),
            'disable' => $client->disableTable($name),
            'enable' => $client->enableTable($name),
            'drop' => $client->dropTable($name),
            'is_disabled' => $client->admin(fn ($a) => $a->getTableState($name)) === TableState::DISABLED,
            'verify' => $client->verifyIndexes($name),
            'snapshot' => $client->takeSnapshot($name, $s['snapshot']),
            'restore' => $client->restoreTable($name, $s['to'], $s['snapshot'] ?? null, dropped: isset($s['dropped'])),
            'back_up' => $client->backUp($name, $s['place']),
            'restore_backup' => $client->restoreBackup($s['place'], $name),
        };
    }

    private static function misuse(Table $table): array
    {
        $config = new Config('id', 'hidden');
        $shown = print_r($config, true) . var_export($config, true) . json_encode($config);
        $accepted = str_contains($shown, 'hidden') ? [$shown] : [];
        foreach (['item' => new \DateTime(), 'tags' => ['a' => 'b'], 'n' => PHP_INT_MAX + 1] as $name => $value) {
            try {
                $table->put(['id' => 1, $name => $value]);
                $accepted[] = $name;
            } catch (InvalidException) {
                continue;
            }
        }
        return $accepted;
    }

    private static function drain(iterable $records): int
    {
        $count = 0;
        foreach ($records as $record) {
            if ($record['id'] !== $count++) {
                return -1;
            }
        }
        return $count;
    }

    private static function bulk(Table $table, array $steps): array
    {
        [$writer, $skipped] = [$table->bulkWriter(), []];
        foreach ($steps as $step) {
            $step['do'] === 'put' ? $writer->put($step['record']) : $writer->remove($step['key']);
        }
        while ($writer->pending() > 0) {
            try {
                $writer->flush();
            } catch (InvalidException | ExistsException) {
                $skipped[] = $writer->skip();
            }
        }
        return $skipped;
    }

    private static function changes(Table $table, array $step): array
    {
        $reader = $table->stream($step['stream'], $step['positions'] ?? []);
        if (isset($step['from_end'])) {
            $reader->skipToEnd();
        }
        $changes = [];
        foreach (isset($step['follow']) ? $reader->follow() : $reader->catchUp() as $change) {
            if (array_push($changes, $change) === ($step['follow'] ?? null)) {
                break;
            }
        }
        return ['changes' => $changes, 'positions' => $reader->positions()];
    }

    private function transact(array $steps): array
    {
        $attempts = 0;
        $read = $this->client->transact(function (Transaction $tx) use ($steps, &$attempts): array {
            [$read, $attempts] = [[], $attempts + 1];
            foreach ($steps as $s) {
                $table = $this->client->table($s['table']);
                match (isset($s['outside']) ? 'outside' : $s['do']) {
                    'outside' => $attempts === 1 && $this->run($s),
                    'get' => $read[] = $tx->get($table, $s['key']),
                    'get_for_update' => $read[] = $tx->getForUpdate($table, $s['key']),
                    'scan' => $read[] = iterator_to_array($tx->scan($table, self::query($s))),
                    'put' => $tx->put($table, $s['record'], self::condition($s)),
                    'remove' => $tx->remove($table, $s['key']),
                    'increment' => $tx->increment($table, $s['key'], $s['by']),
                };
            }
            return $read;
        });
        return ['read' => $read, 'attempts' => $attempts];
    }
}
