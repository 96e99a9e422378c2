import json

import pytest
import yaml

from reprise_io.errors import BadInput
from torobo_bridge.sim.scene import places, read_scenes

SCENE = """\
- name: two
  size: 0.04
  blocks: {a: "#D04030", b: {colour: "#30a0d0", shape: bar, size: 0.036}}
  start:
    - {at: [0.45, 0.12], yaw: 20, stack: [a]}
    - {at: [0.47, -0.02], stack: [b]}
  goal:
    - {at: [0.45, 0.12], stack: [a, b]}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scene_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "s").write_text(SCENE, encoding, newline="\r\n")
    [scene] = read_scenes(tmp_path / "s")
    assert scene.blocks["a"].colour == "#d04030"
    assert places(scene.blocks, scene.goal)["b"].centre == pytest.approx((0.45, 0.12, 0.058))
    (tmp_path / "s.json").write_text(json.dumps(yaml.safe_load(SCENE), indent="\t"))
    assert read_scenes(tmp_path / "s.json") == [scene]


def test_json_keeps_escaped_characters_and_refuses_a_repeated_key(tmp_path):
    text = json.dumps(yaml.safe_load(SCENE.replace("two", "🗼")))
    (tmp_path / "s.json").write_text(text)
    assert read_scenes(tmp_path / "s.json")[0].name == "🗼"
    (tmp_path / "s.json").write_text(text.replace('"yaw": 20', '"yaw": 20, "yaw": 30'))
    with pytest.raises(BadInput, match="yaw is given twice"):
        read_scenes(tmp_path / "s.json")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("[a, b]", "[a, x]", "goal uses 'x', but the blocks are a, b"),
        ("[a, b]", "[a, a]", "2 times"),
        ("0.47, -0.02", "470, -20", "keep it 0.4 to 0.52 m"),
        ("0.47, -0.02", "0.47, 0.1", "keep them 0.09 m apart"),
        ('"#D04030"', "red", "no colour"),
        ("yaw: 20", "yaws: 20", "yaws"),
        ("yaw: 20", "yaw: 20, yaw: 30", "yaw is given twice"),
        ("size: 0.04\n", "size: 40\n", "size"),
        ("shape: bar", "shape: Bar", "'cylinder' or 'bar' .it is 'Bar'"),
        ('"#D04030"', "#D04030", "Quote it"),
        ("colour:", "color:", "scene 1: blocks.b.color: no such setting. There are colour, shape"),
        ("at: [0.47, -0.02], stack: [b]", "yaw: 1", "give start.1.at, start.1.stack too"),
        (SCENE, "", "is empty"),
        ("name: two", "name: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, cause):
    (tmp_path / "s").write_text(SCENE.replace(right, wrong))
    with pytest.raises(BadInput, match=cause):
        read_scenes(tmp_path / "s")
