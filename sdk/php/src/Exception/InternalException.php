<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A read failed within the server. */
final class InternalException extends SdsException
{
}
