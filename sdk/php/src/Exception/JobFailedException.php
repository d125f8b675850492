<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A job failed or was cancelled. */
final class JobFailedException extends SdsException
{
}
