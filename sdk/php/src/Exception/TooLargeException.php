<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A request, key or batch is past its limit. */
final class TooLargeException extends SdsException
{
}
