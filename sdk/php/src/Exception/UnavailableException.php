<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The server or its storage could not be reached. Nothing was written. */
final class UnavailableException extends SdsException
{
}
