from types import SimpleNamespace

import cv2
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


ORANGE = np.tile(np.array([200, 120, 40], np.uint8), (8, 12, 1))


def mosaic(pattern):
    return np.tile(ORANGE[0, 0, ["rgb".index(colour) for colour in pattern]].reshape(2, 2), (4, 6))


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        *((f"bayer_{pattern}8", mosaic(pattern)) for pattern in ("rggb", "bggr", "gbrg", "grbg")),
        ("yuv422", np.tile([81, 132, 169, 132], (8, 6))),
        ("uyvy", np.tile([81, 132, 169, 132], (8, 6))),
        ("yuv422_yuy2", np.tile([132, 81, 132, 169], (8, 6))),
        ("yuyv", np.tile([132, 81, 132, 169], (8, 6))),
    ],
)
def test_mosaics_and_yuv_keep_red_and_blue_apart(encoding, pixels):
    rows = np.pad(pixels.astype(np.uint8), ((0, 0), (0, 4)))
    message = SimpleNamespace(
        encoding=encoding, height=8, width=12, step=rows.shape[1], is_bigendian=0, data=rows.tobytes()
    )
    assert np.abs(decode(message).astype(int) - ORANGE).max() <= 2


@pytest.mark.parametrize(
    ("form", "suffix", "pixels"),
    [
        ("jpeg", ".jpg", ORANGE[..., ::-1]),
        ("rgb8; jpeg compressed bgr8", ".jpg", ORANGE[..., ::-1]),
        ("rgb8; png compressed rgb8", ".png", ORANGE),
        ("bayer_rggb8; png compressed ", ".png", mosaic("rggb")),
    ],
)
def test_compressed_images_keep_red_and_blue_apart(form, suffix, pixels):
    data = cv2.imencode(suffix, pixels)[1].tobytes()
    assert np.abs(decode(SimpleNamespace(format=form, data=data)).astype(int) - ORANGE).max() <= 2
    with pytest.raises(BadInput, match="cannot be decoded"):
        decode(SimpleNamespace(format=form, data=data[:10]))


@pytest.mark.parametrize(("encoding", "size"), [("rgb8", 7), ("nonsense", 180)])
def test_a_malformed_image_is_refused(encoding, size):
    with pytest.raises(BadInput, match=encoding):
        decode(SimpleNamespace(encoding=encoding, height=6, width=10, step=30, is_bigendian=0, data=bytes(size)))


def test_a_photo_is_read_upright_and_without_alpha(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).convert("RGBA").save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(read_photo(tmp_path / "turned.png"), PICTURE)
