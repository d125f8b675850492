<?php

declare(strict_types=1);

namespace Sds\Internal;

use Sds\Exception;
use Sds\Exception\SdsException;
use Sds\Idl\ErrorCode;
use Sds\Idl\ServiceException;

/** @internal */
final class Errors
{
    public static function from(ServiceException $e): SdsException
    {
        /** @var class-string<SdsException> $kind */
        $kind = match ($e->errorCode) {
            ErrorCode::SERVICE_UNAVAILABLE, ErrorCode::REQUEST_TIMEOUT => Exception\UnavailableException::class,
            ErrorCode::UNKNOWN => Exception\OutcomeUnknownException::class,
            ErrorCode::ACCESS_DENIED => Exception\DeniedException::class,
            ErrorCode::VALIDATION_FAILED, ErrorCode::BAD_REQUEST => Exception\InvalidException::class,
            ErrorCode::SIZE_EXCEED, ErrorCode::REQUEST_TOO_LARGE => Exception\TooLargeException::class,
            ErrorCode::QUOTA_EXCEED => Exception\QuotaExceededException::class,
            ErrorCode::THROUGHPUT_EXCEED => Exception\ThrottledException::class,
            ErrorCode::RESOURCE_NOT_FOUND => Exception\NotFoundException::class,
            ErrorCode::RESOURCE_ALREADY_EXISTS => Exception\ExistsException::class,
            ErrorCode::UNSUPPORTED_VERSION,
            ErrorCode::UNSUPPORTED_OPERATION,
            ErrorCode::UNSUPPORTED_TPROTOCOL => Exception\UnsupportedException::class,
            ErrorCode::INVALID_AUTH, ErrorCode::CLOCK_TOO_SKEWED => Exception\UnauthenticatedException::class,
            ErrorCode::RESOURCE_UNAVAILABLE => match ($e->details) {
                'write conflict' => Exception\ConflictException::class,
                'snapshot too old' => Exception\SnapshotTooOldException::class,
                default => Exception\TableUnavailableException::class,
            },
            default => Exception\InternalException::class,
        };
        $message = $e->errorMessage . ($e->callId ? " (call {$e->callId})" : '');
        return new $kind($message, (int) $e->errorCode, null, (string) $e->callId, $e->retryAfterMs / 1000);
    }
}
