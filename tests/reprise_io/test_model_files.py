import numpy as np
import pytest
import safetensors.numpy

from reprise_io.errors import BadInput
from reprise_io.model_files import load_model, save_model
from reprise_io.settings import Settings


class Card(Settings):
    joints: tuple[str, ...]


def test_a_model_comes_back_whole(tmp_path):
    weights = np.arange(6.0).reshape(2, 3).T
    save_model(tmp_path / "m", "planner", Card(joints=("a",)), {"w": weights})
    card, arrays = load_model(tmp_path / "m", "planner", Card)
    assert card.joints == ("a",) and np.array_equal(arrays["w"], weights)
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize(
    ("metadata", "value", "cause"),
    [
        ({"kind": "controller"}, 1, "holds a controller model"),
        ({"format_version": "2"}, 1, "format version 2"),
        ({"card": "{}"}, 1, "damaged card"),
        ({}, np.nan, "not finite"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, metadata, value, cause):
    good = {"kind": "planner", "format_version": "1", "card": '{"joints": []}'}
    safetensors.numpy.save_file({"w": np.full(2, value, float)}, tmp_path / "m", good | metadata)
    with pytest.raises(BadInput, match=cause):
        load_model(tmp_path / "m", "planner", Card)
