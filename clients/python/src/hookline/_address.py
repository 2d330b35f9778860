from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

_EXPECTED = "The address must be host:port, http://host:port or https://host:port."


@dataclass(frozen=True)
class Address:
    target: str
    tls: bool


def parse_address(text: str) -> Address:
    """With no scheme, only loopback goes without TLS, so that a key never travels in the clear unasked."""
    text = text.strip()
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        host, port = url.hostname, url.port
    except ValueError:
        raise ValueError(_EXPECTED) from None
    has_extras = url.path not in ("", "/") or url.query or url.fragment or "@" in url.netloc
    if not host or url.scheme not in ("", "http", "https") or has_extras:
        raise ValueError(_EXPECTED)

    if port is None:
        port = {"": 50051, "http": 80, "https": 443}[url.scheme]
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return Address(target, tls=url.scheme == "https" if url.scheme else not _is_loopback(host))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
