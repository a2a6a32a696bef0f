"""Tell from a URL's host, without looking it up, whether it is this machine or on a private network."""

import ipaddress
import socket

_LOOPBACK_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")
# Endings that name a machine on a home, office, container or Tailscale network.
_PRIVATE_ENDINGS = (".local", ".localdomain", ".lan", ".home", ".home.arpa", ".internal", ".ts.net")


def is_this_machine(host: str) -> bool:
    if address := _address(host):
        return address.is_loopback or address.is_unspecified  # a connection to 0.0.0.0 reaches this machine
    name = host.rstrip(".")
    return name in _LOOPBACK_NAMES or name.endswith(".localhost")


def is_private(host: str) -> bool:
    """Whether the host is this machine, or any other that the public internet cannot reach."""
    if is_this_machine(host):
        return True
    if address := _address(host):
        return not address.is_global
    name = host.rstrip(".")
    return "." not in name or name.endswith(_PRIVATE_ENDINGS)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        if ":" not in host:
            return ipaddress.IPv4Address(socket.inet_aton(host.rstrip(".")))  # this reads "127.1" too
        address = ipaddress.IPv6Address(host)
    except (OSError, ValueError):
        return None
    return address.ipv4_mapped or address
