"""A way to stop a bridge on this machine at once. Loading ROS and finding its service takes most of a second."""

import socket
from contextlib import suppress

from reprise_io.errors import BadInput


def _address(domain: int | str, namespace: str) -> str:
    return f"\0reprise-stop-{domain}-{namespace.strip('/')}"  # The kernel frees an abstract name with its process.


def press(domain: int | str, namespace: str) -> bool:
    """Returns whether a bridge on this machine was there to hear it."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as button, suppress(OSError):
        return bool(button.sendto(b"!", socket.MSG_DONTWAIT, _address(domain, namespace)))
    return False


class StopButton:
    def __init__(self, domain: int, namespace: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        try:
            self._socket.bind(_address(domain, namespace))
        except OSError:
            raise BadInput(f"a bridge already runs on ROS domain {domain}. Set another ROS_DOMAIN_ID.") from None

    def pressed(self) -> bool:
        with suppress(BlockingIOError):
            return bool(self._socket.recv(1))
        return False
