import cv2
import numpy as np
import pytest
import torch

from reprise_bringup.evaluation.photos import goal_photo, start_photo, studio
from reprise_bringup.evaluation.suites import Task
from reprise_io.trajectory import PERIOD
from torobo_bridge.sim.camera import Camera, View
from torobo_bridge.sim.scene import THREE_HIGH, Block, Scene, Stack, rgb
from vwm_planner import Planner, Unreachable, draw_plan
from vwm_planner.retina import to_scene
from vwm_planner.retreat import retreat

A, B, C = THREE_HIGH.start


def photos(**changes):
    task = Task(THREE_HIGH.model_copy(update=changes))
    return start_photo(task, View()), goal_photo(task, View())


def planned(model, **changes):
    start, goal = photos(**changes)
    return Planner(model, goal).plan(start)


def block_centres(move):
    """Where the centre of the block in the hand is, at the grasp and at the release."""
    rows = move.trajectory.positions
    closed = rows[rows[:, -1] < 0.06][[0, -1]]
    return studio().arm.tool_poses(closed)[:, :3, 3] - [0, 0, 0.034]


def test_a_tower_is_planned_from_the_bottom_up_to_within_millimetres(model):
    plan = planned(model)
    expected = [[(*C.at, 0.0225), (*A.at, 0.0675)], [(*B.at, 0.0225), (*A.at, 0.1125)]]
    assert np.allclose([block_centres(move) for move in plan.moves], expected, atol=0.004)
    assert draw_plan(model, plan).shape == (2 * 240, 4 * 320, 3)


def test_every_move_is_within_the_arms_limits(model):
    arm = studio().arm
    for move in planned(model).moves:
        rows = move.trajectory.positions
        assert (rows >= arm.lower).all() and (rows <= arm.upper).all()
        assert (np.abs(np.diff(rows, axis=0)) / PERIOD < arm.speed)[:, :-1].all()
        assert np.allclose(rows[[0, -1]], arm.rest, atol=0.003)


def test_the_imagined_outcome_looks_like_the_goal(model):
    start, goal = photos()
    planner = Planner(model, goal)
    plan = planner.plan(start)
    imagined, unmoved = (
        (scene - planner.goal.scene).square().mean() for scene in (plan.moves[-1].memories.after, to_scene(plan.seen))
    )
    assert imagined < unmoved / 4


def test_a_block_in_the_way_is_parked(model):
    plan = planned(model, start=[A.model_copy(update={"stack": ["a", "b"]}), C])
    assert [move.parks for move in plan.moves] == [True, False, False]
    assert block_centres(plan.moves[0])[1, 2] == pytest.approx(0.0225, abs=0.004)


def test_a_goal_that_holds_needs_no_move_even_if_a_cube_is_turned(model):
    assert not planned(model, start=THREE_HIGH.goal).moves
    assert not planned(model, goal=[A.model_copy(update={"yaw": 110}), B, C]).moves


def test_a_block_that_is_a_centimetre_off_is_not_taken_as_placed(model):
    for at in ((0.4605, 0.12), (0.45, 0.1305)):
        assert len(planned(model, goal=[A.model_copy(update={"at": at}), B, C]).moves) == 1


def test_a_bar_that_points_at_the_camera_stays_put_and_carries_its_tower(model):
    blocks = THREE_HIGH.blocks | {"a": Block(colour="#d07020", shape="bar", size=0.037)}
    base = A.model_copy(update={"yaw": -8})
    goal = [base.model_copy(update={"stack": ["a", "c", "b"]})]
    moves = planned(model, blocks=blocks, start=[base, B, C], goal=goal).moves
    assert len(moves) == 2 and np.allclose(block_centres(moves[0])[1], (*A.at, 0.0595), atol=0.004)


def test_a_base_that_seemed_in_place_while_the_goal_hid_it_is_corrected_in_the_end(model):
    tower = {"stack": ["a", "c", "b"], "at": (A.at[0], A.at[1] + 0.009)}
    start, goal = photos(goal=[A.model_copy(update=tower)])
    planner = Planner(model, goal)
    planner.plan(start)
    assert planner.plan(photos(start=THREE_HIGH.goal)[0]).moves


def test_a_bar_must_point_the_right_way(model):
    blocks = {"a": Block(colour="#d07020", shape="bar", size=0.038)}
    assert len(planned(model, blocks=blocks, start=[A], goal=[A.model_copy(update={"yaw": 60})]).moves) == 1


def test_blocks_that_look_alike_stay_where_they_already_fit(model):
    assert len(planned(model, blocks=dict.fromkeys("abc", Block(colour="#3080d0"))).moves) == 2


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"start": [A, B]}, "not on the table"),
        ({"goal": [A, B]}, "the goal does not show"),
        ({"goal": []}, "the goal does not show"),
        ({"goal": [A, B, Stack(at=(0.62, -0.1), stack=["c"])]}, "beyond where|does not show"),
    ],
)
def test_an_impossible_goal_is_refused_with_the_reason(model, changes, reason):
    with pytest.raises(Unreachable, match=reason):
        planned(model, **changes)


def test_a_foreign_object_in_the_goal_is_not_overlooked(model):
    start, goal = photos(goal=THREE_HIGH.start)
    cv2.ellipse(goal, (60, 150), (30, 6), 0, 0, 360, (120, 110, 60), -1)
    with pytest.raises(Unreachable):
        Planner(model, goal).plan(start)


def test_a_photo_of_something_else_is_refused(model):
    _, goal = photos()
    with pytest.raises(Unreachable, match="times as wide as high"):
        Planner(model, goal[:180])
    for other in (goal_photo(Task(THREE_HIGH), View(azimuth=15)), np.zeros_like(goal), goal[::-1].copy()):
        with pytest.raises(Unreachable, match="does not show the view"):
            Planner(model, other)


def test_a_larger_darker_photo_from_a_nudged_camera_gives_the_same_plan(model):
    start, goal = photos()
    nudged = Camera(View(), nudge=(0.01, -0.01, 0.01)).photo(studio().solids())
    other = cv2.resize((0.8 * nudged).astype(np.uint8), (1280, 960))
    one, two = ([block_centres(move) for move in Planner(model, photo).plan(start).moves] for photo in (goal, other))
    assert np.allclose(one, two, atol=0.003)


def test_it_gives_up_when_moves_change_nothing(model):
    start, goal = photos()
    planner = Planner(model, goal)
    with pytest.raises(Unreachable, match="no nearer"):
        for _ in range(6):
            planner.plan(start)


def test_vwm_2_carries_a_colour_that_training_never_showed(model):
    move, scale = planned(model).moves[0], model.retina.background.shape[1] / model.card.cell.image_size[0]
    x, y = ((scale * np.array(move.place) - model.retina.crop[:2]) // 2).astype(int)
    colour = torch.tensor(model.retina.picture(move.memories.after[0])[y, x]).float()
    assert torch.cosine_similarity(colour, torch.tensor(rgb(THREE_HIGH.blocks["c"].colour)), 0) > 0.99


def test_a_cut_move_is_retraced_until_the_release_and_finished_after_it(model):
    move = planned(model).moves[0].trajectory
    rows = move.positions
    first, last = np.flatnonzero(rows[:, -1] < 0.06)[[0, -1]]
    for tick, visits in ((first // 2, None), ((first + last) // 2, first), (last + 30, None)):
        way = retreat(move, rows[tick]).positions
        assert np.allclose(way[0], rows[tick]) and np.allclose(way[-1], rows[0], atol=1e-4)
        closed = way[way[:, -1] < 0.06]
        assert np.allclose(closed[-1, :-1], rows[visits, :-1]) if visits else not len(closed)
    assert retreat(move, rows[50] + 0.3) is None


def test_an_empty_table_is_an_empty_goal_reached(model):
    photo = start_photo(Task(Scene(name="empty", blocks={}, start=[], goal=[])), View())
    assert not Planner(model, photo).plan(photo).moves
