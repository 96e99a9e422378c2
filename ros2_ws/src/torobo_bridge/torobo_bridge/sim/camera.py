"""The simulated camera: where it stands, its lens, and its sensor."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from reprise_io.images import Rgb
from reprise_io.settings import Settings
from torobo_bridge.sim import raycast
from torobo_bridge.sim.clutter import clutter_solids
from torobo_bridge.sim.scene import Block, Layout, Mess, places, rgb

TABLE_CENTRE, TABLE_HALF = (0.42, 0, -0.02), (0.26, 0.38, 0.02)
NOISE = 4 / 255


class View(Settings):
    """How the cell looks to the camera."""

    distance: Annotated[float, Field(ge=0.5, le=5)] = 1.3
    azimuth: Annotated[float, Field(ge=-60, le=60)] = 0
    """Degrees round the table; 0 faces the arm."""
    elevation: Annotated[float, Field(ge=10, le=80)] = 35
    aim: tuple[float, float, float] = (0.42, 0, 0.09)
    span: Annotated[float, Field(gt=0.1, le=3)] = 0.8
    """The width that the frame covers at `aim`, in m. With `distance` it sets the lens."""
    width: Annotated[int, Field(ge=32, le=1920)] = 320
    height: Annotated[int, Field(ge=32, le=1440)] = 240
    table: tuple[float, float, float] = (0.62, 0.58, 0.52)
    look: Literal["clean", "realistic"] = "clean"
    """`realistic` adds cast shadows, wood grain, lens distortion, and drifting exposure and white balance."""


def block_solid(block: Block, centre: tuple[float, ...], rotation: np.ndarray) -> tuple:
    """One row of a `raycast.SOLID` array."""
    texture = raycast.TEXTURES.index(block.texture)
    return centre, rotation, block.half_extents, block.shape == "cylinder", rgb(block.colour), texture


def layout_solids(blocks: dict[str, Block], layout: Layout) -> np.ndarray:
    rows = [
        block_solid(blocks[name], place.centre, Rotation.from_euler("z", place.yaw).as_matrix())
        for name, place in places(blocks, layout).items()
    ]
    return np.array(rows, raycast.SOLID)


class Camera:
    def __init__(self, view: View, nudge: tuple[float, float, float] = (0, 0, 0)) -> None:
        """`nudge` pans and tilts by shares of the frame's width and height, and rolls by an angle in rad."""
        self.view, self._realistic = view, view.look == "realistic"
        mount = Rotation.from_euler("ZY", [view.azimuth, -view.elevation], degrees=True)
        self._eye = tuple(np.add(view.aim, mount.apply([view.distance, 0, 0])))

        half_width = view.span / 2 / view.distance
        right, down = np.meshgrid(
            half_width * np.linspace(-1, 1, view.width + 1),
            half_width * view.height / view.width * np.linspace(-1, 1, view.height + 1),
        )
        barrel = 1 + 0.06 * self._realistic * (right**2 + down**2) / half_width**2
        rays = np.dstack([-np.ones_like(right), barrel * right, -barrel * down])
        pan, tilt, roll = nudge
        knock = Rotation.from_rotvec([roll, 2 * down.max() * tilt, 2 * half_width * pan])
        self._rays = rays @ (mount * knock).as_matrix().T

        grain = raycast.WOOD if self._realistic else raycast.PLAIN
        self._table = np.array([(TABLE_CENTRE, np.eye(3), TABLE_HALF, False, view.table, grain)], raycast.SOLID)

    def photo(self, solids: np.ndarray, rng: np.random.Generator | None = None) -> Rgb:
        """The table with `solids` on it. Without `rng` the sensor is perfect."""
        image = raycast.render(*raycast.sifted(np.append(self._table, solids)), self._eye, self._rays, self._realistic)
        if rng:
            if self._realistic:
                image *= rng.uniform(0.85, 1.15) * rng.uniform(0.94, 1.06, 3)
            image += NOISE * rng.standard_normal(image.shape, np.float32)
        return (255 * image + 0.5).clip(0, 255).astype(np.uint8)

    def shares_seen(self, blocks: dict[str, Block], layout: Layout, clutter: Mess = ()) -> np.ndarray:
        """For each block of a layout, the share of its outline that the others and the clutter leave in sight."""
        solids = layout_solids(blocks, layout)
        coarse = np.ascontiguousarray(self._rays[::2, ::2])
        bodies, _ = raycast.sifted(np.append(solids, clutter_solids(clutter)))
        return np.asarray(raycast.shares_seen(bodies, self._eye, coarse)[: len(solids)])
