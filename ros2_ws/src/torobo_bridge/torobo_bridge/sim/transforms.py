"""Where each link of the simulated arm is, for `/tf`."""

import numpy as np
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from reprise_io import ros
from torobo_bridge.description import Description


def transforms(description: Description, values: dict[str, float], stamp: int) -> list[TransformStamped]:
    """Each link in its parent, for the given values of the driven joints."""
    found = []
    for link, joint in description.above.items():
        name, multiplier = joint.mimic or (joint.name, 1)
        motion, turn = joint.axis * multiplier * values.get(name, 0), Rotation.from_matrix(joint.origin[:3, :3])
        slides = joint.kind == "prismatic"
        shift = dict(zip("xyz", np.add(joint.origin[:3, 3], turn.apply(motion * slides)).tolist(), strict=True))
        twist = dict(zip("xyzw", (turn * Rotation.from_rotvec(motion * (not slides))).as_quat().tolist(), strict=True))
        pose = Transform(translation=Vector3(**shift), rotation=Quaternion(**twist))
        header = Header(stamp=ros.time_message(stamp), frame_id=joint.parent)
        found.append(TransformStamped(header=header, child_frame_id=link, transform=pose))
    return found
