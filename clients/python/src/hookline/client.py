"""A connection to Hookline's gRPC API."""

import json
from collections.abc import Iterable
from datetime import datetime

from google.protobuf.timestamp_pb2 import Timestamp

from hookline._channel import Channel
from hookline.gen.access_pb2_grpc import AccessServiceStub
from hookline.gen.control_pb2_grpc import ControlServiceStub
from hookline.gen.event_pb2 import EmitEventRequest, EmitEventResponse
from hookline.gen.event_pb2_grpc import EventServiceStub
from hookline.gen.webhook_pb2_grpc import WebhookServiceStub


class Client:
    """Threads may share it. `webhooks`, `events`, `access` and `control` have one method for each RPC.

    `timeout` is the seconds that each try of a call may take, and `retries` how often a call is repeated.
    Every try has the same idempotency key, so a lost answer cannot make anything happen twice.
    `root_certificates` is PEM, for a server whose certificate comes from a private authority.
    """

    def __init__(
        self,
        address: str,
        key: str,
        *,
        timeout: float = 30,
        retries: int = 5,
        root_certificates: bytes | None = None,
    ) -> None:
        self._channel = Channel(address, key, timeout, retries, root_certificates)
        self.webhooks = WebhookServiceStub(self._channel)
        self.events = EventServiceStub(self._channel)
        self.access = AccessServiceStub(self._channel)
        self.control = ControlServiceStub(self._channel)

    def emit(
        self,
        type: str,
        data: object,
        *,
        org_id: str = "",
        idempotency_key: str = "",
        timestamp: datetime | None = None,
        tags: Iterable[str] = (),
        channels: Iterable[str] = (),
        deliver_at: datetime | None = None,
    ) -> EmitEventResponse:
        """Stores an event whose data is anything that `json.dumps` takes. Integers keep every digit."""
        text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        return self.emit_json(
            type,
            text,
            org_id=org_id,
            idempotency_key=idempotency_key,
            timestamp=timestamp,
            tags=tags,
            channels=channels,
            deliver_at=deliver_at,
        )

    def emit_json(
        self,
        type: str,
        data_json: str,
        *,
        org_id: str = "",
        idempotency_key: str = "",
        timestamp: datetime | None = None,
        tags: Iterable[str] = (),
        channels: Iterable[str] = (),
        deliver_at: datetime | None = None,
    ) -> EmitEventResponse:
        """Stores an event whose data is JSON text, delivered byte for byte."""
        request = EmitEventRequest(
            org_id=org_id,
            type=type,
            data_json=data_json,
            idempotency_key=idempotency_key,
            timestamp=_instant("timestamp", timestamp),
            tags=_strings("tags", tags),
            channels=_strings("channels", channels),
            deliver_at=_instant("deliver_at", deliver_at),
        )
        response: EmitEventResponse = self.events.EmitEvent(request)
        return response

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _strings(name: str, values: Iterable[str]) -> Iterable[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} takes a list of strings. One string would be split into its letters.")
    return values


def _instant(name: str, time: datetime | None) -> Timestamp | None:
    if time is None:
        return None
    if time.utcoffset() is None:
        raise ValueError(f"{name} needs a time zone, as in datetime.now(timezone.utc).")
    instant = Timestamp()
    instant.FromDatetime(time)
    return instant
