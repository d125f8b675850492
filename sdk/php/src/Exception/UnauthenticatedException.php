<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The key is missing, unknown or expired. */
final class UnauthenticatedException extends SdsException
{
}
