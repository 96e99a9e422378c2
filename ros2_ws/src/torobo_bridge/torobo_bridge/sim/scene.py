"""Scenes: which blocks there are, and how they stand at the start and in the goal."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from math import atan2, dist, hypot, radians
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from reprise_io.errors import BadInput
from reprise_io.settings import Settings, read_settings, validated

CUBE = 0.045
REACH = (0.40, 0.52)
SIDEWAYS = 0.27
SPACING = 0.09
MOST_BLOCKS = MOST_CLUTTER = 8

Size = Annotated[float, Field(ge=0.025, le=0.07)]
Texture = Literal["plain", "stripes", "rings", "patches", "checks", "dots", "marble"]
ClutterKind = Literal["mug", "cable", "sun", "stain"]


def _in_hex(colour: Any) -> str:
    digits = str(colour).strip().lower().removeprefix("#")
    if not isinstance(colour, str) or len(digits) != 6 or set(digits) - set("0123456789abcdef"):
        raise ValueError(f'{colour!r} is no colour; write one like "#d04030", with the quotes')
    return f"#{digits}"


Colour = Annotated[str, BeforeValidator(_in_hex)]


def rgb(colour: Colour) -> tuple[float, ...]:
    return tuple(byte / 255 for byte in bytes.fromhex(colour[1:]))


class Block(Settings):
    colour: Colour
    shape: Literal["cube", "cylinder", "bar"] = "cube"
    size: Size = CUBE
    """Height and width, in m. A bar is twice as long."""
    texture: Texture = "plain"

    @property
    def half_extents(self) -> tuple[float, float, float]:
        half = self.size / 2
        return (2 * half if self.shape == "bar" else half, half, half)

    @property
    def radius(self) -> float:
        """How far it can stick out from its centre, seen from above."""
        return self.size / 2 if self.shape == "cylinder" else hypot(*self.half_extents[:2])


class Stack(Settings):
    at: tuple[float, float]
    yaw: float = 0
    stack: Annotated[list[str], Field(min_length=1)]
    """Block names, bottom to top."""


Layout = list[Stack]


class Clutter(Settings):
    kind: ClutterKind
    at: tuple[float, float]
    yaw: float = 0
    size: Annotated[float, Field(ge=0.02, le=1)]
    """A mug's width, or the length of anything else, in m."""
    colour: Colour


Mess = Annotated[tuple[Clutter, ...], Field(max_length=MOST_CLUTTER)]


@dataclass(frozen=True)
class Place:
    """Where a layout puts a block: its centre in the table frame, its yaw in rad, and what it rests on."""

    centre: tuple[float, float, float]
    yaw: float
    support: str | None


def places(blocks: dict[str, Block], layout: Layout) -> dict[str, Place]:
    found = {}
    for stack in layout:
        floor, support = 0.0, None
        for name in stack.stack:
            found[name] = Place((*stack.at, floor + blocks[name].size / 2), radians(stack.yaw), support)
            floor, support = floor + blocks[name].size, name
    return found


class BlockState(Settings):
    centre: tuple[float, float, float]
    quaternion: tuple[float, float, float, float]

    @property
    def yaw(self) -> float:
        x, y, z, w = self.quaternion
        return atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


class Snapshot(Settings):
    """Everything that moves. It is simulator truth: only judges, reports and the demonstrator read it."""

    joints: list[float]
    blocks: dict[str, BlockState]


class Scene(Settings):
    name: str
    blocks: Annotated[dict[str, Block], Field(max_length=MOST_BLOCKS)]
    start: Layout
    goal: Layout
    start_clutter: Mess = ()
    goal_clutter: Mess = ()

    def backwards(self) -> "Scene":
        """From the goal to the start."""
        clutter = {"start_clutter": self.goal_clutter, "goal_clutter": self.start_clutter}
        return self.model_copy(update={"start": self.goal, "goal": self.start} | clutter)

    @model_validator(mode="before")
    @classmethod
    def _spell_out_blocks(cls, scene: Any) -> Any:
        """A block may be a bare colour, and `size` beside `blocks` is the default for all of them."""
        if not isinstance(scene, dict) or not isinstance(scene.get("blocks"), dict):
            return scene
        scene = dict(scene)
        shared = {"size": scene.pop("size", CUBE)}
        scene["blocks"] = {
            name: block
            if isinstance(block, Block)
            else shared | (block if isinstance(block, dict) else {"colour": block})
            for name, block in scene["blocks"].items()
        }
        return scene

    @model_validator(mode="after")
    def _can_be_laid_out(self) -> Self:
        for side, layout in (("start", self.start), ("goal", self.goal)):
            for name, uses in Counter(name for stack in layout for name in stack.stack).items():
                if name not in self.blocks:
                    raise ValueError(f"{side} uses {name!r}, but the blocks are {', '.join(self.blocks)}")
                if uses > 1:
                    raise ValueError(f"{side} uses {name!r} {uses} times; use a block once")
            for stack in layout:
                # A centimetre of slack, for positions that were rounded by hand.
                if (
                    not REACH[0] - 0.01 <= hypot(*stack.at) <= REACH[1] + 0.01
                    or abs(stack.at[1]) > SIDEWAYS + 0.01
                    or stack.at[0] < 0
                ):
                    raise ValueError(
                        f"{side} has a stack at {list(stack.at)}, {hypot(*stack.at):.3f} m from the base; keep it "
                        f"{REACH[0]} to {REACH[1]} m away, in front, and within {SIDEWAYS} m of the x axis"
                    )
            for one, other in combinations(layout, 2):
                if dist(one.at, other.at) < SPACING - 0.005:
                    raise ValueError(
                        f"{side} has stacks at {list(one.at)} and {list(other.at)}; keep them {SPACING} m apart"
                    )
        return self


THREE_HIGH = Scene(
    name="three-high",
    blocks={"a": Block(colour="#d07020"), "b": Block(colour="#3080d0"), "c": Block(colour="#80c030")},
    start=[
        Stack(at=(0.45, 0.12), yaw=20, stack=["a"]),
        Stack(at=(0.47, -0.02), yaw=-35, stack=["b"]),
        Stack(at=(0.43, -0.14), stack=["c"]),
    ],
    goal=[Stack(at=(0.45, 0.12), yaw=20, stack=["a", "c", "b"])],
)


def read_scenes(path: Path) -> list[Scene]:
    """A list of scenes, or one alone."""
    try:
        given: Any = read_settings(path, object)
    except BadInput as error:
        if "is not valid YAML" in str(error) and re.search(rb":\s+#[0-9a-fA-F]{6}", path.read_bytes()):
            raise BadInput(f'{path} has a colour that YAML takes for a comment. Quote it, as in "#d04030".') from None
        raise
    scenes = enumerate(given if isinstance(given, list) and given else [given], 1)
    return [validated(scene, Scene, f"{path}, scene {number}") for number, scene in scenes]
