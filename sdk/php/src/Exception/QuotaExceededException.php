<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The table or its organisation has no space left. */
final class QuotaExceededException extends SdsException
{
}
