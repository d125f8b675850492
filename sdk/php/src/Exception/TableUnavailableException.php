<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The table is disabled or being changed, or the index is being built. */
final class TableUnavailableException extends SdsException
{
}
