<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The key lacks the permission. */
final class DeniedException extends SdsException
{
}
