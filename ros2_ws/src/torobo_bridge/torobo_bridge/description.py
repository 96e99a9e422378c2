"""Reads what the bridge needs of a URDF."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from reprise_io.errors import BadInput
from reprise_io.settings import LARGEST_FILE


@dataclass(frozen=True)
class Joint:
    name: str
    kind: str
    parent: str
    origin: np.ndarray
    """(4, 4), in the parent link."""
    axis: np.ndarray
    limits: tuple[float, float, float, float]
    """Lower, upper, speed and effort."""
    mimic: tuple[str, float] | None
    """The joint that it copies, and the multiplier."""


class Description:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise BadInput(f"{path} is larger than {LARGEST_FILE >> 20} MB. Give the arm's URDF alone.")
            robot = ET.parse(path).getroot()
            self.above = {_field(joint, "child", "link"): _joint(joint) for joint in robot.findall("joint")}
            """The joint that carries each link."""
        except (OSError, ET.ParseError, LookupError, ValueError) as error:
            raise BadInput(f"{path} cannot be read as a URDF ({error}). If it is xacro, expand it first.") from None
        if not self.above:
            raise BadInput(f"{path} has no joints. Give the arm's URDF; if it is xacro, expand it first.")
        self.massless = {link.get("name") for link in robot.findall("link") if link.find("inertial") is None}
        self.text = ET.tostring(robot, "unicode")

    def chain(self, link: str) -> list[Joint]:
        """The joints from the root to a link."""
        if link not in self.above:
            raise BadInput(f"{self.path} has no link {link!r}. It has {', '.join(self.above)}.")
        chain: list[Joint] = []
        while link in self.above:
            if len(chain) == len(self.above):
                raise BadInput(f"the joints of {self.path} form a loop at {link}. A URDF is a tree.")
            chain.insert(0, self.above[link])
            link = chain[0].parent
        return chain

    def beside(self, link: str) -> dict[str, Joint]:
        """The driven joints that do not move a link. If that is the tool, the gripper is among them."""
        moving = {joint.name for joint in self.chain(link)}
        return {j.name: j for j in self.above.values() if j.kind != "fixed" and not j.mimic and j.name not in moving}


def _field(joint: ET.Element, tag: str, key: str, default: object = "") -> str:
    element = joint.find(tag)
    return str(default) if element is None else element.get(key, str(default))


def _joint(joint: ET.Element) -> Joint:
    def vector(tag: str, key: str, default: str = "0 0 0") -> np.ndarray:
        return np.array(_field(joint, tag, key, default).split(), float).reshape(3)

    origin = np.eye(4)
    origin[:3, :3] = Rotation.from_euler("xyz", vector("origin", "rpy")).as_matrix()
    origin[:3, 3] = vector("origin", "xyz")
    lower, upper, speed, effort = (
        float(_field(joint, "limit", key, 0)) for key in ("lower", "upper", "velocity", "effort")
    )
    if joint.get("type") == "continuous":
        lower, upper = -2 * np.pi, 2 * np.pi
    copied = _field(joint, "mimic", "joint")
    return Joint(
        joint.attrib["name"],
        joint.attrib["type"],
        _field(joint, "parent", "link"),
        origin,
        vector("axis", "xyz", "1 0 0"),
        (lower, upper, speed, effort),
        (copied, float(_field(joint, "mimic", "multiplier", 1))) if copied else None,
    )
