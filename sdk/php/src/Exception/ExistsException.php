<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A name, or a key of a unique index, is taken. */
final class ExistsException extends SdsException
{
}
