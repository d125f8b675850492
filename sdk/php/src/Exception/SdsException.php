<?php

declare(strict_types=1);

namespace Sds\Exception;

/** What a call can throw. Its code is the protocol's, or 0 if the server sent none. */
abstract class SdsException extends \RuntimeException
{
    /**
     * @param string $callId names the call in the server's log
     * @param float $retryAfter the seconds after which a quota will have room
     */
    final public function __construct(
        string $message,
        int $code = 0,
        ?\Throwable $previous = null,
        public readonly string $callId = '',
        public readonly float $retryAfter = 0,
    ) {
        parent::__construct($message, $code, $previous);
    }
}
