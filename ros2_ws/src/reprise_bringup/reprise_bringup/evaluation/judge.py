"""The judge. It reads simulator truth, which nothing in the stack under test can."""

from collections import deque
from math import degrees, dist

from torobo_bridge.sim.scene import SPACING, Block, Layout, Place, Scene, Snapshot, places

HORIZONTAL, VERTICAL, BAR_YAW = 0.010, 0.005, 10
SETTLE_SECONDS = 2
SECONDS_A_MOVE = 30


def faults(scene: Scene, truth: Snapshot, supports: dict[str, list[str | None]]) -> list[str]:
    """Every way in which the table differs from the goal; none if the goal stands."""
    wanted, found = places(scene.blocks, scene.goal), []
    if differing := wanted.keys() ^ truth.blocks.keys():
        return [f"{name} is in only one of the start and the goal" for name in sorted(differing)]
    for name, place in wanted.items():
        state = truth.blocks[name]
        across, up = dist(state.centre[:2], place.centre[:2]), abs(state.centre[2] - place.centre[2])
        turn = abs((degrees(state.yaw - place.yaw) + 90) % 180 - 90)
        if supports[name] != [place.support]:
            found.append(f"{name} does not rest on {place.support or 'the table'}")
        elif across > HORIZONTAL or up > VERTICAL:
            found.append(f"{name} is {1000 * across:.1f} mm across and {1000 * up:.1f} mm up from its place")
        elif scene.blocks[name].shape == "bar" and turn > BAR_YAW:
            found.append(f"{name} is turned by {turn:.0f} degrees")
    return found


def allowed_moves(blocks: dict[str, Block], start: Layout, goal: Layout) -> int:
    return 2 * fewest_moves(blocks, start, goal) + 2


def fewest_moves(blocks: dict[str, Block], start: Layout, goal: Layout) -> int:
    """Breadth-first search, in which each block is unmoved, parked out of the way, or in its place for good."""
    old, new = places(blocks, start), places(blocks, goal)
    if old.keys() != new.keys():
        return 0

    def is_right(name: str | None) -> bool:
        return name is None or (_same(old[name], new[name]) and is_right(old[name].support))

    done = frozenset(filter(is_right, old))
    queue = deque([(frozenset(old) - done, done, 0)])
    seen: set[tuple[frozenset[str], frozenset[str]]] = set()
    while True:
        unmoved, done, moves = queue.popleft()
        if len(done) == len(old):
            return moves
        for name in old.keys() - done - {old[other].support for other in unmoved}:
            others, support = unmoved - {name}, new[name].support
            if support:
                fits = support in done and all(old[other].support != support for other in others)
            else:
                fits = all(
                    dist(old[other].centre[:2], new[name].centre[:2]) >= SPACING - HORIZONTAL for other in others
                )
            for state in {(others, done), (others, done | {name} if fits else done)} - seen:
                seen.add(state)
                queue.append((*state, moves + 1))


def _same(one: Place, other: Place) -> bool:
    return one.support == other.support and dist(one.centre[:2], other.centre[:2]) <= HORIZONTAL
