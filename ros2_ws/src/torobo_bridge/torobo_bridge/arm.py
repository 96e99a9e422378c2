"""An arm as its URDF describes it: limits and kinematics."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from reprise_io.settings import Settings


class ArmSettings(Settings):
    """What the URDF does not say. The defaults are the Torobo's."""

    urdf: Path = Path(__file__).parent / "urdf" / "torobo.urdf"
    tool: str = "gripper/grasp_frame"
    gripper: str = "gripper/finger_joint"
    fingertips: float = 0.044
    """How far the fingertips reach past the tool frame, in m."""
    rest: tuple[float, ...] = (0, 0.162, 0, 1.444, 0, 1.536, 0)
    """A pose that points the tool down, and leaves the camera's view of the table clear."""
    spare: tuple[str, ...] = ("arm/joint_3", "arm/joint_5")
    """Redundant joints, which inverse kinematics leaves at rest."""
    kp: tuple[float, ...] = (600, 800, 400, 400, 80, 100, 20)
    ki: tuple[float, ...] = (1200, 1600, 800, 800, 160, 200, 40)
    kd: tuple[float, ...] = (50, 60, 25, 25, 3, 4, 0.6)


@dataclass(frozen=True)
class _Link:
    """One step from the root to the tool: a fixed transform, then a turn about `axis` if there is one."""

    origin: np.ndarray
    axis: np.ndarray | None


class Arm:
    """`joints` runs from the base to the wrist, and ends with the gripper. Limits are in that order."""

    def __init__(self, settings: ArmSettings | None = None) -> None:
        self.settings = settings = settings or ArmSettings()
        self.urdf = ET.parse(settings.urdf).getroot()
        above = {_field(joint, "child", "link"): joint for joint in self.urdf.findall("joint")}
        chain: list[ET.Element] = []
        link = settings.tool
        while link in above:
            chain.insert(0, above[link])
            link = _field(above[link], "parent", "link")
        self._links = [_link(joint) for joint in chain]

        moving = [joint for joint in chain if joint.get("type") != "fixed"]
        moving += [joint for joint in above.values() if joint.get("name") == settings.gripper]
        self.joints = tuple(joint.attrib["name"] for joint in moving)
        self.lower, self.upper, self.speed, self.effort = (
            np.array([float(_field(joint, "limit", key)) for joint in moving])
            for key in ("lower", "upper", "velocity", "effort")
        )
        self.rest = np.array([*settings.rest, self.upper[-1]])

    def tool_poses(self, angles: np.ndarray) -> np.ndarray:
        """(n, 4, 4) poses of the tool in the table frame, for (n, joints) angles."""
        return self._frames(angles)[0]

    def tool_distance(self, angles: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How far apart the tool is, in m, between two sets of (n, joints) angles."""
        return np.asarray(np.linalg.norm((self.tool_poses(angles) - self.tool_poses(others))[:, :3, 3], axis=1))

    def solve(self, poses: np.ndarray) -> np.ndarray:
        """Inverse kinematics: the (n, joints) angles, without the gripper, for (n, 4, 4) tool poses."""
        angles = np.tile(self.rest[:-1], (len(poses), 1))
        free = np.array([name not in self.settings.spare for name in self.joints[:-1]])
        for _ in range(30):
            tool, axes, pivots = self._frames(angles)
            turn = Rotation.from_matrix(poses[:, :3, :3] @ tool[:, :3, :3].swapaxes(1, 2)).as_rotvec()
            error = np.hstack([poses[:, :3, 3] - tool[:, :3, 3], turn])
            if np.abs(error).max() < 1e-5:
                return angles
            jacobian = np.dstack([np.cross(axes, tool[:, None, :3, 3] - pivots), axes])[:, free]
            normal = jacobian @ jacobian.swapaxes(1, 2) + 1e-6 * np.eye(free.sum())
            step = np.linalg.solve(normal, jacobian @ error[..., None])[..., 0]
            angles[:, free] += step * 0.5 / np.abs(step).max(1, keepdims=True).clip(0.5)
        raise ValueError(f"the arm cannot reach {poses[np.abs(error).max(1).argmax(), :3, 3].round(3)}")

    def _frames(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tool's poses, and each joint's axis and pivot as (n, joints, 3)."""
        pose, columns = np.tile(np.eye(4), (len(angles), 1, 1)), iter(angles.T)
        axes, pivots = [], []
        for link in self._links:
            pose = pose @ link.origin
            if link.axis is not None:
                axes.append(pose[:, :3, :3] @ link.axis)
                pivots.append(pose[:, :3, 3])
                pose[:, :3, :3] @= Rotation.from_rotvec(np.outer(next(columns), link.axis)).as_matrix()
        return pose, np.stack(axes, 1), np.stack(pivots, 1)


def _field(joint: ET.Element, tag: str, key: str, default: str = "") -> str:
    element = joint.find(tag)
    return default if element is None else element.get(key, default)


def _link(joint: ET.Element) -> _Link:
    def vector(tag: str, key: str) -> np.ndarray:
        return np.array(_field(joint, tag, key, "0 0 0").split(), float)

    origin = np.eye(4)
    origin[:3, :3] = Rotation.from_euler("xyz", vector("origin", "rpy")).as_matrix()
    origin[:3, 3] = vector("origin", "xyz")
    return _Link(origin, None if joint.get("type") == "fixed" else vector("axis", "xyz"))
