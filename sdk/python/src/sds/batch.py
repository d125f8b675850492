"""Batches that a quota may divide."""

import time
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from .errors import OutcomeUnknownError, SdsError, ThrottledError
from .idl.table.ttypes import BatchRequest
from .operations import Operation, Result, access_of, is_conditional, needs_token, to_item, to_result
from .rpc import REPEAT_SECONDS, Access, Pacer, Rpc

MAX_OPERATIONS = 100


def send_part(rpc: Rpc, items: list[Any], access: Access, conditional: bool = False) -> list[Result]:
    """Returns the results of at least the first item, and waits for the quota if that is not all."""
    request = BatchRequest(items)
    reply = rpc.table(
        access, lambda t: t.batchCheckAndMutate(request) if conditional else t.partialAllowedBatch(request)
    )
    results = [to_result(item) for item in takewhile(lambda item: item.success, reply.items)]
    if len(results) < len(items):
        time.sleep(Pacer().next(min(reply.items[len(results)].serviceException.retryAfterMs or 0, 500) / 1000))
    return results


def run_batch(rpc: Rpc, table: str, ops: Sequence[Operation]) -> list[Result]:
    tokens, began = any(map(needs_token, ops)), time.monotonic()
    items, access, conditional = (
        [to_item(table, op, tokens) for op in ops],
        access_of(ops, tokens),
        any(map(is_conditional, ops)),
    )
    results: list[Result] = []
    while len(results) < len(items):
        try:
            if time.monotonic() - began > REPEAT_SECONDS:
                raise ThrottledError("the quota has held the batch back for five minutes")
            results += send_part(rpc, items[len(results) :], access, conditional)
        except SdsError as e:
            if results and access is not Access.READ:
                raise OutcomeUnknownError(
                    f"the first {len(results)} operations have run, and others may have: {e}"
                ) from e
            raise
    return results
