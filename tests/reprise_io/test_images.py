from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from reprise_io.errors import BadInput
from reprise_io.images import decode, read_photo

PICTURE = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "channels"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 0]), ("bgra8", [2, 1, 0, 0])],
)
def test_every_encoding_and_row_padding_gives_the_same_pixels(encoding, channels, padding):
    rows = np.pad(PICTURE[..., channels].reshape(6, -1), ((0, 0), (0, padding)))
    message = SimpleNamespace(
        encoding=encoding, height=6, width=10, step=rows.shape[1], is_bigendian=0, data=rows.tobytes()
    )
    assert np.array_equal(decode(message), PICTURE)


@pytest.mark.parametrize(("encoding", "size"), [("rgb8", 7), ("nonsense", 180)])
def test_a_malformed_image_is_refused(encoding, size):
    with pytest.raises(BadInput, match=encoding):
        decode(SimpleNamespace(encoding=encoding, height=6, width=10, step=30, is_bigendian=0, data=bytes(size)))


def test_a_photo_is_read_upright_and_without_alpha(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).convert("RGBA").save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(read_photo(tmp_path / "turned.png"), PICTURE)
