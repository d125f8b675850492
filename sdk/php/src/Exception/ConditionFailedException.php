<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A write was not made because its condition did not hold. */
final class ConditionFailedException extends SdsException
{
}
