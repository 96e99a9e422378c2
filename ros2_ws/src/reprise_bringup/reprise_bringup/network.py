"""Keeps DDS on this machine, and simulated runs apart from each other."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reprise_bringup.errors import StackError

LOOPBACK = {
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).parent / "launch" / "loopback.xml"),
    # Any other range makes the middleware add transports of its own, which listen on every interface.
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
}
PRIVATE_DOMAINS = range(101, 50, -1)
"""People tend to choose low domain ids, and those above 101 run into the ephemeral ports."""


@contextmanager
def private_domain() -> Iterator[int]:
    """A DDS domain that no other run holds, and on which no ROS node of this machine is listening."""
    for domain in PRIVATE_DOMAINS:
        with socket.socket(socket.AF_UNIX) as claim, socket.socket(type=socket.SOCK_DGRAM) as probe:
            try:
                claim.bind(f"\0reprise-domain-{domain}")  # The kernel frees an abstract name with its process.
                probe.bind(("127.0.0.1", 7410 + 250 * domain))  # The first participant's discovery port.
            except OSError:
                continue
            probe.close()
            yield domain
            return
    raise StackError(f"all {len(PRIVATE_DOMAINS)} private DDS domains are in use")
