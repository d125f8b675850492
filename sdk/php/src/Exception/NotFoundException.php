<?php

declare(strict_types=1);

namespace Sds\Exception;

/** A table, or something else that the call names, does not exist. */
final class NotFoundException extends SdsException
{
}
