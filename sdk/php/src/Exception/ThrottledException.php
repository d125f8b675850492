<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The rate stayed too high until the timeout. Nothing was written. */
final class ThrottledException extends SdsException
{
}
