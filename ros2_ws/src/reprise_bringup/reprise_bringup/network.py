"""Where a stack lives on DDS. It is kept on this machine unless the user names an interface."""

import atexit
import os
import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template

import psutil

from reprise_bringup.errors import StackError
from reprise_io.errors import BadInput
from reprise_io.topics import NAME

PROFILES = Path(__file__).parent / "launch"
MIDDLEWARE = "rmw_fastrtps_cpp"
PRIVATE_DOMAINS = range(101, 50, -1)
"""People tend to choose low domain ids, and those above 101 run into the ephemeral ports."""
FIRST_PORT, PORTS_A_DOMAIN = 7400, 250


@dataclass(frozen=True)
class Network:
    domain: int
    namespace: str = ""
    interface: str = ""

    @classmethod
    def of_user(cls, namespace: str = "", interface: str = "") -> "Network":
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        if not domain.isdecimal() or int(domain) > 232:
            raise BadInput(f"ROS_DOMAIN_ID is {domain!r}. Set it to a number from 0 to 232.")
        if namespace.strip("/") and not re.match(NAME, namespace.strip("/")):
            raise BadInput(f"{namespace!r} is no ROS namespace. Use letters, digits and underscores.")
        return cls(int(domain), namespace.strip("/"), interface)

    @cached_property
    def environment(self) -> dict[str, str]:
        return {
            "ROS_DOMAIN_ID": str(self.domain),
            "RMW_IMPLEMENTATION": MIDDLEWARE,
            "FASTRTPS_DEFAULT_PROFILES_FILE": str(self._profile() if self.interface else PROFILES / "loopback.xml"),
            # Any other range makes the middleware add transports of its own, which listen on every interface.
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "ROS_LOCALHOST_ONLY": "",
            "ROS_STATIC_PEERS": "",
            "ROS_DISCOVERY_SERVER": "",
        }

    def claim(self, node: str) -> socket.socket:
        """Until it is closed, no other launcher on this machine can start that node here."""
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0reprise-{self.domain}-{self.namespace}-{node}")  # The kernel frees it with its process.
        except OSError:
            claim.close()
            raise BadInput(
                f"a {node} node already runs on ROS domain {self.domain}. Set another ROS_DOMAIN_ID, or --namespace."
            ) from None
        return claim

    def _profile(self) -> Path:
        if self.interface not in (known := addresses()):
            raise BadInput(f"there is no interface {self.interface!r} with an IPv4 address. Use {', '.join(known)}.")
        template = Template((PROFILES / "interface.xml").read_text())
        with tempfile.NamedTemporaryFile("w", prefix="reprise-", suffix=".xml", delete=False) as file:
            file.write(
                template.substitute(address=known[self.interface], port=FIRST_PORT + PORTS_A_DOMAIN * self.domain)
            )
        atexit.register(Path(file.name).unlink, missing_ok=True)
        return Path(file.name)


def addresses() -> dict[str, str]:
    """This machine's IPv4 address on each interface."""
    return {
        name: a.address for name, found in psutil.net_if_addrs().items() for a in found if a.family == socket.AF_INET
    }


@contextmanager
def private_network() -> Iterator[Network]:
    """Loopback, and a DDS domain that no other run holds and on which no ROS node of this machine is listening."""
    for network in map(Network, PRIVATE_DOMAINS):
        with suppress(BadInput, OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", FIRST_PORT + 10 + PORTS_A_DOMAIN * network.domain))  # The first participant's.
            claim = network.claim("evaluator")
            break
    else:
        raise StackError(f"all {len(PRIVATE_DOMAINS)} private DDS domains are in use")
    with claim:
        yield network
