"""The error that every call raises."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar, cast

import grpc
from google.protobuf.message import Message

from hookline.gen.error_details_pb2 import BadRequest, ErrorInfo, RetryInfo
from hookline.gen.status_pb2 import Status

ErrorCode = Literal[
    "validation_failed",
    "unauthenticated",
    "forbidden",
    "not_found",
    "endpoint_disabled",
    "event_cancelled",
    "wrong_state",
    "limit_reached",
    "idempotency_conflict",
    "already_exists",
    "too_large",
    "overloaded",
    "unavailable",
    "cancelled",
    "internal",
]

# Errors that gRPC itself raises carry no ErrorInfo.
_TRANSPORT_CODES: dict[grpc.StatusCode, ErrorCode] = {
    grpc.StatusCode.UNAVAILABLE: "unavailable",
    grpc.StatusCode.DEADLINE_EXCEEDED: "unavailable",
    grpc.StatusCode.RESOURCE_EXHAUSTED: "too_large",
    # A proxy that resets the call's stream causes one of these two.
    grpc.StatusCode.CANCELLED: "unavailable",
    grpc.StatusCode.INTERNAL: "unavailable",
}

_Detail = TypeVar("_Detail", bound=Message)


@dataclass(frozen=True)
class ErrorDetail:
    """One field at fault, such as `event_types[0]`."""

    path: str
    message: str


class HooklineError(Exception):
    """A call that Hookline refused, or that did not reach it."""

    def __init__(
        self, code: ErrorCode, message: str, details: Sequence[ErrorDetail] = (), retry_after: float = 0
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = details
        self.retry_after = retry_after
        """The seconds that the server asks the caller to wait before trying again."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def from_rpc_error(error: grpc.RpcError) -> HooklineError:
    trailers = dict(error.trailing_metadata() or ())
    status = Status.FromString(trailers.get("grpc-status-details-bin", b""))
    reason = cast(ErrorCode, _unpack(status, ErrorInfo).reason.lower())
    return HooklineError(
        reason or _TRANSPORT_CODES.get(error.code(), "internal"),
        error.details() or "",
        [
            ErrorDetail(fault.field, fault.description)
            for fault in _unpack(status, BadRequest).field_violations
        ],
        _unpack(status, RetryInfo).retry_delay.ToTimedelta().total_seconds(),
    )


def _unpack(status: Status, detail_type: type[_Detail]) -> _Detail:
    # Any.Unpack would refuse: these types are google.rpc's under another name, so that both can be loaded.
    suffix = f"/google.rpc.{detail_type.__name__}"
    packed = (each.value for each in status.details if each.type_url.endswith(suffix))
    detail: _Detail = detail_type.FromString(next(packed, b""))
    return detail
