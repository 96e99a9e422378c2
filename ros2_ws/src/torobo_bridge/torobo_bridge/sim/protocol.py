"""What goes over `sim/request` and `sim/reply`, as JSON in strings. Only evaluation uses them."""

from typing import Any, Literal

from reprise_io.settings import Settings
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import Block, Layout, Mess, Scene, Snapshot


class Disturbance(Settings):
    kind: Literal["moved", "toppled", "missed"]
    after_moves: int


class Setup(Settings):
    blocks: dict[str, Block]
    layout: Layout
    clutter: Mess = ()
    view: View = View()
    seed: int = 0
    disturbance: Disturbance | None = None
    obstacle: tuple[float, float, float] | None = None
    """The centre of a fixed cube that the camera does not see."""
    film: bool = False

    @classmethod
    def of(cls, scene: Scene, **more: Any) -> "Setup":
        return cls(blocks=scene.blocks, layout=scene.start, clutter=scene.start_clutter, **more)


class Request(Settings):
    """Lay the table afresh if there is a `setup`, let `ticks` pass, and reply. A repeated `id` is ignored."""

    id: int
    setup: Setup | None = None
    ticks: int


class Reply(Settings):
    id: int
    seconds: float
    """Simulated, since the table was laid."""
    truth: Snapshot
    supports: dict[str, list[str | None]]
    disturbed: Layout | None
    """How the blocks stood right after the disturbance."""
    film: list[Snapshot]
    peaks: dict[str, float]
    """From the stand-in: how near the arm has come to each limit, as in `Gauge`."""
