<?php

declare(strict_types=1);

namespace Sds\Exception;

/** Other writes kept coming before the transaction. Nothing was written. */
final class ConflictException extends SdsException
{
}
