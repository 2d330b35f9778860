"""Gives each call the idempotency key that makes it safe to repeat."""

import re
import secrets
import time
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from hookline.gen.event_pb2 import BatchEmitEventsRequest, EmitEventRequest

Metadata = Sequence[tuple[str, str | bytes]]

_KEY_NAME = "idempotency-key"

# The contract names every read Get or List, and nothing else. The other three keep no answer to repeat.
_KEYLESS = ("Get", "List", "PreviewTransform", "PullMessages", "AckMessages")


def with_keys(method: str, request: Any, metadata: Metadata) -> tuple[Any, Metadata]:
    """An emit has its key in the request, any other change has it in the metadata, and a read needs none."""
    given = [value for name, value in metadata if name == _KEY_NAME]
    if isinstance(request, (EmitEventRequest, BatchEmitEventsRequest)):
        if given:
            raise ValueError("An emit takes its key in the field idempotency_key, not in the metadata.")
        return _with_event_keys(request), metadata
    if not all(map(_is_key, given)):
        raise ValueError(
            "An idempotency key is 1 to 255 printable ASCII characters, with no space at an end."
        )
    is_keyless = method.rpartition("/")[2].startswith(_KEYLESS)
    return request, metadata if given or is_keyless else (*metadata, (_KEY_NAME, _new_key()))


def _with_event_keys(request: EmitEventRequest | BatchEmitEventsRequest) -> Any:
    # In the caller's own request the keys would make its next emit a duplicate.
    copy = deepcopy(request)
    for event in [copy] if isinstance(copy, EmitEventRequest) else copy.events:
        event.idempotency_key = event.idempotency_key or _new_key()
    return copy


def _is_key(key: str | bytes) -> bool:
    return isinstance(key, str) and key == key.strip() and bool(re.fullmatch("[ -~]{1,255}", key))


def _new_key() -> str:
    # Keys that sort by time land side by side in the server's index, which makes them cheaper to store.
    return f"{time.time_ns() // 10**6:012x}{secrets.token_hex(10)}"
