<?php

declare(strict_types=1);

namespace Sds\Exception;

/** An argument or a setting is bad. */
final class InvalidException extends SdsException
{
}
