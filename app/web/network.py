"""The address at which others in the room can reach this machine."""

import socket
from ipaddress import ip_address

import psutil

_EVERY_ADDRESS = ("0.0.0.0", "::", "")
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge", "tun", "utun", "tailscale")


def is_loopback(host: str) -> bool:
    """Whether only this machine can use the name."""
    try:
        return host in _EVERY_ADDRESS or ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def network_addresses(bound_to: str) -> list[str]:
    """The likeliest first. They are read from the interfaces, so no internet is needed."""
    if bound_to not in _EVERY_ADDRESS:
        return [] if is_loopback(bound_to) else [bound_to]
    states = psutil.net_if_stats()
    found = [
        (interface.startswith(_VIRTUAL), ip_address(entry.address).is_link_local, entry.address)
        for interface, entries in psutil.net_if_addrs().items()
        if interface in states and states[interface].isup
        for entry in entries
        if entry.family == socket.AF_INET and not is_loopback(entry.address)
    ]
    return [address for *_, address in sorted(found)]
