<?php

declare(strict_types=1);

namespace Sds\Exception;

/** The snapshot of a transaction or scan, or the position in a stream, is no longer kept. */
final class SnapshotTooOldException extends SdsException
{
}
