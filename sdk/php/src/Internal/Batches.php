<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Exception\ConditionFailedException;
use Sds\Exception\OutcomeUnknownException;
use Sds\Exception\SdsException;
use Sds\Exception\ThrottledException;
use Sds\Idl\BatchOp;
use Sds\Idl\BatchRequest;
use Sds\Idl\BatchRequestItem;
use Sds\Idl\BatchResult;
use Sds\Idl\BatchResultItem;
use Sds\Idl\GetResult;
use Sds\Idl\TableServiceClient;
use Sds\Operation;
use Sds\Result;

/**
 * The results of batches, and those that a quota may divide.
 *
 * @internal
 */
final class Batches
{
    /** @return ?array<array-key, mixed> */
    public static function found(GetResult $result): ?array
    {
        return $result->item === null ? null : Values::fromDatums($result->item);
    }

    private static function resultOf(BatchResultItem $item): Result
    {
        return match ($item->action) {
            BatchOp::GET => new Result(true, self::found($item->result->getResult)),
            BatchOp::INCREMENT => new Result(true, Values::fromDatums($item->result->incrementResult->amounts)),
            BatchOp::PUT => new Result($item->result->putResult->success),
            default => new Result($item->result->removeResult->success),
        };
    }

    /** @return list<Result> */
    public static function atomicResults(BatchResult $reply): array
    {
        $results = array_values(array_map(self::resultOf(...), $reply->items));
        foreach ($results as $i => $result) {
            if (!$result->held) {
                throw new ConditionFailedException(
                    sprintf('the condition of operation %d did not hold, and nothing was written', $i + 1)
                );
            }
        }
        return $results;
    }

    /**
     * Returns the results of at least the first item, and waits for the quota if that is not all.
     *
     * @param list<BatchRequestItem> $items
     * @return list<Result>
     */
    public static function sendPart(Rpc $rpc, array $items, Access $access, bool $conditional = false): array
    {
        $request = new BatchRequest(['items' => $items]);
        $send = fn (TableServiceClient $t) => $conditional
            ? $t->batchCheckAndMutate($request)
            : $t->partialAllowedBatch($request);
        $results = [];
        foreach ($rpc->table($access, $send)->items as $item) {
            if (!$item->success) {
                Pacer::sleep((new Pacer())->next(min((int) $item->serviceException->retryAfterMs, 500) / 1000));
                break;
            }
            $results[] = self::resultOf($item);
        }
        return $results;
    }

    /**
     * @param array<Operation> $operations
     * @return list<Result>
     */
    public static function run(Rpc $rpc, string $table, array $operations): array
    {
        $tokens = array_filter($operations, fn (Operation $op): bool => $op->needsToken()) !== [];
        $conditional = array_filter($operations, fn (Operation $op): bool => $op->isConditional()) !== [];
        $items = Operation::toItems($operations, $table, $tokens);
        $access = Operation::accessOf($operations, $tokens);
        $began = Pacer::now();
        $results = [];
        while (($done = count($results)) < count($items)) {
            try {
                if (Pacer::now() - $began > Rpc::REPEAT_SECONDS) {
                    throw new ThrottledException('the quota has held the batch back for five minutes');
                }
                $results = [...$results, ...self::sendPart($rpc, array_slice($items, $done), $access, $conditional)];
            } catch (SdsException $e) {
                $message = "the first $done operations have run, and others may have: {$e->getMessage()}";
                throw $done === 0 || $access === Access::Read ? $e : new OutcomeUnknownException($message, 0, $e);
            }
        }
        return $results;
    }
}
