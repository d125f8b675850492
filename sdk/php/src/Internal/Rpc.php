<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Config;
use Sds\Exception\ConflictException;
use Sds\Exception\InternalException;
use Sds\Exception\OutcomeUnknownException;
use Sds\Exception\SdsException;
use Sds\Exception\ThrottledException;
use Sds\Exception\UnavailableException;
use Sds\Idl\AdminServiceClient;
use Sds\Idl\ErrorCode;
use Sds\Idl\TableServiceClient;
use Thrift\Protocol\TBinaryProtocol;

/**
 * Calls of the generated clients, tried again for as long as that is safe.
 *
 * @internal
 */
final class Rpc
{
    /** Half of the time for which a server knows a token. */
    public const REPEAT_SECONDS = 300;
    private const LEAST_ATTEMPT_SECONDS = 0.25;
    private const ADMIN_READS = '/^(get|list|find|describe|read|count|query|verifyBackup)/';

    private readonly Http $http;

    public function __construct(public readonly Config $config)
    {
        $this->http = new Http($config);
    }

    /**
     * @template T
     * @param \Closure(TableServiceClient): T $call
     * @return T
     */
    public function table(Access $access, \Closure $call): mixed
    {
        // A reply that never comes must leave time for a repeat.
        $each = $this->config->timeout / ($access !== Access::Write && $this->config->maxAttempts > 1 ? 3 : 1);
        $connected = fn (TBinaryProtocol $protocol) => $call(new TableServiceClient($protocol));
        return $this->retry('/v1/api/table', $connected, $access, $each);
    }

    /**
     * A read that may take the whole timeout.
     *
     * @template T
     * @param \Closure(TableServiceClient): T $call
     * @return T
     */
    public function query(\Closure $call): mixed
    {
        $connected = fn (TBinaryProtocol $protocol) => $call(new TableServiceClient($protocol));
        return $this->retry('/v1/api/table', $connected, Access::Read, $this->config->timeout);
    }

    /**
     * @template T
     * @param \Closure(AdminServiceClient): T $call
     * @return T
     */
    public function admin(\Closure $call): mixed
    {
        $connected = fn (TBinaryProtocol $protocol) => $call(new AdminServiceClient($protocol));
        return $this->retry('/v1/api/admin', $connected, null, $this->config->timeout);
    }

    /**
     * @template T
     * @param \Closure(TBinaryProtocol): T $call
     * @param ?Access $access null leaves it to the method's name
     * @return T
     */
    private function retry(string $path, \Closure $call, ?Access $access, float $each): mixed
    {
        $began = Pacer::now();
        $deadline = $began + $this->config->timeout;
        [$pacer, $failures, $doubted] = [new Pacer(), 0, false];
        while (true) {
            $limit = min($each, $deadline - Pacer::now());
            $exchange = new Exchange(fn (string $body): string => $this->http->post($path, $body, $limit));
            try {
                return $exchange->run($call);
            } catch (SdsException $error) {
                $access ??= preg_match(self::ADMIN_READS, $exchange->method) === 1 ? Access::Read : Access::Write;
                $unanswered = $error instanceof OutcomeUnknownException || $error instanceof InternalException;
                if ($unanswered && $access !== Access::Read) {
                    $doubted = true;
                }
                // An earlier part of a batch may have carried the tokens too.
                if ($access === Access::WriteWithTokens) {
                    $deadline = min($deadline, $began + self::REPEAT_SECONDS);
                }
                $failures += $error instanceof ThrottledException ? 0 : 1;
                $pause = $pacer->next($error->retryAfter);
                $again = $unanswered ? $access !== Access::Write : $this->wasTurnedAway($error);
                $late = Pacer::now() + $pause > $deadline - self::LEAST_ATTEMPT_SECONDS;
                if (!$again || $late || max($failures, 1) >= $this->config->maxAttempts) {
                    throw self::verdict($error, $doubted);
                }
                Pacer::sleep($pause);
            }
        }
    }

    private function wasTurnedAway(SdsException $error): bool
    {
        return $error instanceof UnavailableException && !$this->http->wasUntrusted()
            || $error instanceof ThrottledException
            || $error->getCode() === ErrorCode::CLOCK_TOO_SKEWED;
    }

    /** Once a copy of a write may have landed, only a conflict shows that none has. */
    private static function verdict(SdsException $error, bool $doubted): SdsException
    {
        [$message, $code, $id] = [$error->getMessage(), (int) $error->getCode(), $error->callId];
        return match (true) {
            $doubted && !$error instanceof ConflictException
                => new OutcomeUnknownException("the write may have been applied: $message", $code, $error, $id),
            $error instanceof OutcomeUnknownException => new UnavailableException($message, $code, $error, $id),
            default => $error,
        };
    }
}
