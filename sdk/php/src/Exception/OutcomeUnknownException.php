<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A write may have been applied, or may still be. */
final class OutcomeUnknownException extends SdsException
{
}
