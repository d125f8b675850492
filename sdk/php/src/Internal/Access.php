<?php

declare(strict_types=1);

namespace Sds\Internal;

/** @internal */
enum Access
{
    case Read;
    case Write;
    case WriteWithTokens;
}
