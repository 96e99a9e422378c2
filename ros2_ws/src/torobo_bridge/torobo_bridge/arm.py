"""An arm as its URDF and its settings describe it: limits and kinematics."""

from functools import cached_property, reduce
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial.transform import Rotation

from reprise_io.errors import BadInput
from reprise_io.settings import Settings
from torobo_bridge.description import Description, Joint

TOROBO = {
    "urdf": Path(__file__).parent / "urdf" / "torobo.urdf",
    "tool": "gripper/grasp_frame",
    "gripper": "gripper/finger_joint",
    "fingertips": 0.044,
    "opened": 0.08,
    "closed": 0,
    "rest": (0, 0.162, 0, 1.444, 0, 1.536, 0),
    "spare": ("arm/joint_3", "arm/joint_5"),
    "kp": (600, 800, 400, 400, 80, 100, 20),
    "ki": (1200, 1600, 800, 800, 160, 200, 40),
    "kd": (50, 60, 25, 25, 3, 4, 0.6),
}
FINGER_RADIUS = 0.05
"""How far a fingertip can be from the tool's axis, in m."""


class ArmSettings(Settings):
    """What the URDF does not say. Settings that name no `urdf` amend the Torobo's."""

    urdf: Path
    tool: str
    """A link whose z axis runs between the fingers, towards their tips."""
    fingertips: Annotated[float, Field(ge=-1, le=1)]
    """How far the fingertips reach along that axis, in m."""
    gripper: str
    opened: float
    closed: float
    """The gripper joint's values."""
    rest: tuple[float, ...]
    """A pose that points the tool down, and leaves the camera's view of the table clear."""
    table: Annotated[float, Field(ge=-5, le=5)] = 0
    """The height of the table top in the URDF's root frame, in m."""
    acceleration: Annotated[float, Field(ge=1, le=100)] = 60
    jerk: Annotated[float, Field(ge=20, le=10_000)] = 5000
    """Limits for every joint, in rad/s² and rad/s³, from one control tick to the next.

    The defaults leave room for the sharp targets that the soft simulated servo needs. The real stack sets lower ones.
    """
    spare: tuple[str, ...] = ()
    """Redundant joints, which inverse kinematics leaves at rest."""
    kp: tuple[float, ...] = ()
    ki: tuple[float, ...] = ()
    kd: tuple[float, ...] = ()
    """The gains of the simulated arm's servo."""

    @model_validator(mode="before")
    @classmethod
    def _amend(cls, given: Any) -> Any:
        return TOROBO | given if isinstance(given, dict) and "urdf" not in given else given


def torobo(**changes: Any) -> ArmSettings:
    return ArmSettings.model_validate(changes)


class Arm:
    """`joints` runs from the base to the wrist, and ends with the gripper. Limits are in that order.

    The gripper's value is its opening: zero when it is closed, and larger as it opens, whichever way its joint runs.
    """

    def __init__(self, settings: ArmSettings | None = None) -> None:
        self.settings = settings = settings or torobo()
        self.description = Description(settings.urdf)
        chain, others = self.description.chain(settings.tool), self.description.beside(settings.tool)
        moving = [joint for joint in chain if joint.kind != "fixed"]
        _check(settings, moving, others)
        self.joints = (*(joint.name for joint in moving), settings.gripper)
        limits = np.array([joint.limits for joint in (*moving, others[settings.gripper])])
        limits[-1, :2] = 0, abs(settings.opened - settings.closed)
        self.lower, self.upper, self.speed, self.effort = limits.T
        self.rest = np.array([*settings.rest, self.upper[-1]])
        self.opens_by = 1 if settings.opened > settings.closed else -1
        self._axes = np.array([joint.axis / np.linalg.norm(joint.axis) for joint in moving])

        # By Rodrigues' formula, a joint's transform is a sum of three fixed matrices: times one, sine and cosine.
        terms: list[np.ndarray] = []
        self._tool = np.eye(4)
        self._tool[2, 3] = -settings.table
        for joint in chain:
            self._tool = self._tool @ joint.origin
            if joint.kind != "fixed":
                cross = np.pad(np.cross(np.eye(3), self._axes[len(terms)]), (0, 1))
                terms.append(self._tool @ [np.eye(4) + cross @ cross, cross, -cross @ cross])
                self._tool = np.eye(4)
        self._terms = np.array(terms).swapaxes(0, 1)[:, :, None]

    @cached_property
    def fingerprint(self) -> str:
        """It differs between arms on which the same angles would put the fingers elsewhere."""
        figures = [*self.rest, *self.tool_poses(self.rest[None] + 0.1).ravel(), self.settings.fingertips]
        return sha256(repr((self.joints, (np.round(figures, 5) + 0).tolist())).encode()).hexdigest()[:12]

    def opening(self, value: float) -> float:
        """From the gripper joint's own value."""
        return (value - self.settings.closed) * self.opens_by

    def gripper_value(self, opening: float) -> float:
        return self.settings.closed + opening * self.opens_by

    def tool_poses(self, angles: np.ndarray) -> np.ndarray:
        """(n, 4, 4) poses of the tool in the table frame, for (n, joints) angles."""
        return np.asarray(reduce(np.matmul, self._transforms(angles)) @ self._tool)

    def tool_distance(self, angles: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How far apart the tool is, in m, between two sets of (n, joints) angles."""
        return np.asarray(np.linalg.norm((self.tool_poses(angles) - self.tool_poses(others))[:, :3, 3], axis=1))

    def clearance(self, angles: np.ndarray) -> np.ndarray:
        """How high above the table the lowest fingertip can be, in m, at each of (n, joints) angles."""
        x, y, z, height = self.tool_poses(angles)[:, 2].T
        return np.asarray(height + self.settings.fingertips * z - FINGER_RADIUS * np.hypot(x, y))

    def solve(self, poses: np.ndarray) -> np.ndarray:
        """Inverse kinematics: the (n, joints) angles, without the gripper, for (n, 4, 4) tool poses."""
        angles = np.tile(self.rest[:-1], (len(poses), 1))
        free = np.array([name not in self.settings.spare for name in self.joints[:-1]])
        for _ in range(30):
            frames = np.stack([*accumulate(self._transforms(angles), np.matmul)], 1)
            tool, axes = frames[:, -1] @ self._tool, (frames[..., :3, :3] @ self._axes[..., None])[..., 0]
            turn = Rotation.from_matrix(poses[:, :3, :3] @ tool[:, :3, :3].swapaxes(1, 2)).as_rotvec()
            error = np.hstack([poses[:, :3, 3] - tool[:, :3, 3], turn])
            if np.abs(error).max() < 1e-5:
                return angles
            jacobian = np.dstack([np.cross(axes, tool[:, None, :3, 3] - frames[..., :3, 3]), axes])[:, free]
            normal = jacobian @ jacobian.swapaxes(1, 2) + 1e-6 * np.eye(free.sum())
            step = np.linalg.solve(normal, jacobian @ error[..., None])[..., 0]
            angles[:, free] += step * 0.5 / np.abs(step).max(1, keepdims=True).clip(0.5)
        where = poses[np.abs(error).max(1).argmax(), :3, 3].round(3)
        raise BadInput(f"the arm cannot point down at {where}. It must reach the whole workspace from its rest pose.")

    def _transforms(self, angles: np.ndarray) -> np.ndarray:
        """(joints, n, 4, 4): each joint's frame in that of the joint before."""
        turns, (still, sine, cosine) = angles.T[: len(self._axes), :, None, None], self._terms
        return np.asarray(still + np.sin(turns) * sine + np.cos(turns) * cosine)


def _check(settings: ArmSettings, moving: list[Joint], others: dict[str, Joint]) -> None:
    if settings.gripper not in others:
        raise BadInput(f"arm.gripper is {settings.gripper!r}. Choose from: {', '.join(others) or 'none in this URDF'}.")
    if settings.opened == settings.closed:
        raise BadInput("arm.opened and arm.closed are the same. Run `reprise setup` again.")
    if not len(settings.rest) == len(moving) > 0:
        raise BadInput(f"arm.rest has {len(settings.rest)} angles, but {len(moving)} joints move {settings.tool}.")
    for joint in (*moving, others[settings.gripper]):
        lower, upper, speed, _ = joint.limits
        if not (np.isfinite(joint.limits).all() and lower < upper and speed > 0 and joint.axis.any()):
            raise BadInput(f"{joint.name} in {settings.urdf} needs an axis, and a <limit> with a range and a velocity.")
    for joint, angle in zip(moving, settings.rest, strict=True):
        if joint.kind not in ("revolute", "continuous") or joint.mimic:
            raise BadInput(f"{joint.name} is no driven revolute joint. Choose a tool frame that only such joints move.")
        if not joint.limits[0] <= angle <= joint.limits[1]:
            raise BadInput(f"arm.rest puts {joint.name} at {angle}, outside its range.")
