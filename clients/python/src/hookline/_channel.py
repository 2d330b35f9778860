import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import grpc

from hookline._address import parse_address
from hookline.errors import from_rpc_error

Metadata = Sequence[tuple[str, str | bytes]]


class Channel:
    """What the generated stubs call through. Adds the key and a deadline, and raises HooklineError."""

    def __init__(self, address: str, key: str, timeout: float, root_certificates: bytes | None) -> None:
        if not re.fullmatch(r"[!-~]+", key.strip()):
            raise ValueError("The key is empty, or holds a space or a character that is not ASCII.")
        self._authorization = ("authorization", f"Bearer {key.strip()}")
        self._timeout = timeout
        self._channel = _open(address, root_certificates)

    def unary_unary(self, method: str, **codecs: Any) -> Callable[..., Any]:
        invoke = self._channel.unary_unary(method, **codecs)

        def call(request: Any, timeout: float = self._timeout, metadata: Metadata = (), **more: Any) -> Any:
            try:
                return invoke(request, timeout, (self._authorization, *metadata), **more)
            except grpc.RpcError as error:
                raise from_rpc_error(error) from error

        return call

    def unary_stream(self, method: str, **codecs: Any) -> Callable[..., Iterator[Any]]:
        invoke = self._channel.unary_stream(method, **codecs)

        def call(
            request: Any, timeout: float | None = None, metadata: Metadata = (), **more: Any
        ) -> Iterator[Any]:
            stream = invoke(request, timeout, (self._authorization, *metadata), **more)
            try:
                yield from stream
            except grpc.RpcError as error:
                raise from_rpc_error(error) from error
            finally:
                stream.cancel()

        return call

    def close(self) -> None:
        self._channel.close()


def _open(text: str, root_certificates: bytes | None) -> grpc.Channel:
    address = parse_address(text)
    options = [
        ("grpc.max_receive_message_length", 64 * 1024 * 1024),
        # By default gRPC waits up to two minutes to notice that the server is back.
        ("grpc.max_reconnect_backoff_ms", 2000),
        # Without pings a stream would wait for ever on a connection that has silently died.
        ("grpc.keepalive_time_ms", 30_000),
        ("grpc.http2.max_pings_without_data", 0),
        # A proxy from the environment would see a plaintext key.
        ("grpc.enable_http_proxy", int(address.tls)),
    ]
    if address.tls:
        return grpc.secure_channel(address.target, grpc.ssl_channel_credentials(root_certificates), options)
    if root_certificates is not None:
        raise ValueError("root_certificates needs an https:// address.")
    return grpc.insecure_channel(address.target, options)
