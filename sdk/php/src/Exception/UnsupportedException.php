<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The endpoint does not offer the call. */
final class UnsupportedException extends SdsException
{
}
