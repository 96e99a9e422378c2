import pytest

from reprise_bringup.evaluation.judge import faults, fewest_moves
from reprise_bringup.evaluation.suites import SUITES, draw_tasks
from torobo_bridge.sim import layouts
from torobo_bridge.sim.camera import View
from torobo_bridge.sim.scene import CUBE, THREE_HIGH, BlockState, Scene, Snapshot, Stack, places


def judged(offset=(0, 0, 0), support="c"):
    centres = {name: place.centre for name, place in places(THREE_HIGH.blocks, THREE_HIGH.goal).items()}
    centres["b"] = tuple(value + change for value, change in zip(centres["b"], offset, strict=True))
    blocks = {name: BlockState(centre=centre, quaternion=(0, 0, 0, 1)) for name, centre in centres.items()}
    return faults(THREE_HIGH, Snapshot(joints=[], blocks=blocks), {"a": [None], "c": ["a"], "b": [support]})


def test_the_judge_holds_to_ten_and_five_millimetres_and_the_right_support():
    assert not judged((0.007, 0.007, 0.0049))
    assert judged((0.0072, 0.0072, 0)) and judged((0, 0, 0.0051))
    assert judged(support="a") == ["b does not rest on c"]


@pytest.mark.parametrize(
    ("start", "goal", "moves"),
    [
        ("a b c", "abc", 2),
        ("abc", "abc", 0),
        ("ab c", "acb", 3),
        ("abc", "cba", 6),
        ("abc", "- cba", 3),
        ("a b", "b a", 3),
    ],
)
def test_fewest_moves(start, goal, moves):
    def layout(text):
        return [Stack(at=(0.45, 0.1 * i), stack=list(names)) for i, names in enumerate(text.split()) if names != "-"]

    assert fewest_moves(THREE_HIGH.blocks, layout(start), layout(goal)) == moves


@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_draws_valid_scenes_from_its_seed_alone(suite):
    tasks = draw_tasks(suite, 8, 5, View(), CUBE)
    assert tasks[:3] == draw_tasks(suite, 3, 5, View(), CUBE) != draw_tasks(suite, 3, 6, View(), CUBE)
    for task in tasks:
        assert Scene.model_validate(task.scene.model_dump()) == task.scene
        assert all(block.texture not in layouts.TRAINING.textures for block in task.scene.blocks.values())


def test_suites_share_no_hue_with_training():
    assert min(abs(seen - unseen) for seen in layouts.TRAINING.hues for unseen in layouts.UNSEEN.hues) > 2 * 10
