"""Which topics are the arm's and the camera's. They are found by type, and need naming only if that is ambiguous."""

from collections.abc import Collection, Mapping

from reprise_io import topics
from reprise_io.bags import is_named
from reprise_io.errors import BadInput
from reprise_io.images import Crop
from reprise_io.settings import Settings

NO_READINGS = (topics.TARGETS, topics.APPLIED, topics.GOAL, topics.IMAGINATION)
"""Of the right types, but from no sensor."""


class Lacking(BadInput):
    """Something is not there at all. Other bags may do without this one."""


class Sources(Settings):
    """What the user says of recordings. A stack's own need none of it."""

    image_topic: str = ""
    joint_topics: tuple[str, ...] = ()
    joints: tuple[str, ...] = ()
    """From the base to the wrist, and then the gripper."""
    opened: float = 1
    closed: float = 0
    """The gripper joint's values, as its driver gives them."""
    crop: Crop | None = None
    width: int = 640
    """What the camera node would do to the driver's frames."""


def is_reading(topic: str) -> bool:
    return not any(is_named(topic, name) for name in NO_READINGS)


def choose_camera(found: Collection[str], wanted: str, where: object) -> str:
    """One of the image topics that were `found`: not a depth image, nor a compressed copy of another."""
    cameras = [t for t in found if "depth" not in t.lower() and t.removesuffix("/compressed") not in set(found) - {t}]
    choices = named(found, wanted, where, "images") if wanted else cameras
    if not choices:
        raise Lacking(f"{where} has no camera images. Record the camera too.")
    if len(choices) > 1:
        raise BadInput(f"{where} has images on {', '.join(sorted(choices))}. Choose one with --image-topic.")
    return choices[0]


def choose_joints(found: Mapping[str, Collection[str]], sources: Sources, where: object) -> dict[str, str]:
    """The topic of each of the arm's joints, in their order. `found` has the joints on each topic."""
    choices = [topic for wanted in sources.joint_topics for topic in named(found, wanted, where, "joint states")]
    bridges = [topic for topic in choices or found if is_named(topic, topics.JOINT_STATES)]
    if not (choices := bridges or choices or list(found)):
        raise Lacking(f"{where} has no joint states. Record the arm too.")
    chosen = {}
    for joint in found[bridges[0]] if bridges else sources.joints or [""]:
        match [topic for topic in choices if joint in found[topic]]:
            case [topic]:
                chosen[joint] = topic
            case []:
                has = [*dict.fromkeys(name for topic in choices for name in found[topic])]
                raise BadInput(
                    f"{where} has the joints {', '.join(has[:20])}{f', and no {joint}' * bool(joint)}. "
                    "Give the arm's settings, from `reprise setup`, as --arm."
                )
            case several:
                raise BadInput(f"{where} has {joint} on {', '.join(sorted(several))}. Choose with --joint-topic.")
    return chosen


def named(found: Collection[str], wanted: str, where: object, what: str) -> list[str]:
    exact = [topic for topic in found if topic.strip("/") == wanted.strip("/")]
    if not (matches := exact or [topic for topic in found if is_named(topic, wanted)]):
        raise Lacking(f"{where} has no {what} on {wanted}. It has them on {', '.join(sorted(found)) or 'no topic'}.")
    return matches
