import numpy as np
import pytest

from yolith.errors import YolithError
from yolith.ir.framing import Framing
from yolith.vision.letterbox import float_input, integer_input, letterbox


@pytest.mark.parametrize("size", [(64, 64), (32, 96), (96, 32)])
@pytest.mark.parametrize("original", [(1, 1), (1, 900), (333, 217), (20, 45), (64, 64)])
def test_picture_is_centred_and_its_corners_come_back(original, size):
    pixels, place = letterbox(np.full((*original, 3), 200, np.uint8), size, 3, Framing())
    assert pixels.shape == (*size, 3) and set(np.unique(pixels)) <= {114, 200}
    rows, columns = np.nonzero(pixels[:, :, 0] == 200)
    left, top, right, bottom = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert bottom - top == size[0] or right - left == size[1]
    assert size[0] - bottom - top in (0, 1) and size[1] - right - left in (0, 1)
    boxes = np.float32([[left, top, (left + right) / 2, (top + bottom) / 2], [-9, -9, 999, 999]])
    np.testing.assert_allclose(place.project(np.float32([0, 0, 0.5, 0.5])), boxes[0])
    height, width = original
    np.testing.assert_allclose(place.restore(boxes), [[0, 0, width / 2, height / 2], [0, 0, width, height]])


def test_channels_reach_the_network_as_rgb_or_grey():
    red = np.uint8([[[255, 0, 0, 255]]])
    pixels, _ = letterbox(red, (1, 1), 3, Framing())
    assert float_input(pixels).ravel().tolist() == [1, 0, 0]
    assert integer_input(pixels).ravel().tolist() == [127, -128, -128]
    assert letterbox(red, (1, 1), 1, Framing())[0].tolist() == [[[76]]]
    assert letterbox(np.uint8([[9]]), (1, 1), 3, Framing())[0].tolist() == [[[9, 9, 9]]]


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (np.zeros((8, 8, 3), np.float32), "not normalised; this one is float32"),
        ([[0]], "this one is list"),
        (np.zeros((3, 8, 8), np.uint8), r"not \[3, 8, 8\]"),
        (np.zeros((0, 8, 3), np.uint8), r"not \[0, 8, 3\]"),
    ],
)
def test_what_is_not_a_picture_of_bytes_is_refused(picture, message):
    with pytest.raises(YolithError, match=message):
        letterbox(picture, (8, 8), 3, Framing())


def test_framing_sets_the_border_or_stretches():
    stripes = np.tile(np.uint8([0, 0, 0, 200]), (4, 4))
    assert letterbox(stripes, (4, 4), 1, Framing(border=128))[0][0, 0] == 128
    pixels, place = letterbox(stripes, (4, 4), 1, Framing("stretch", antialias=True))
    assert (pixels == 50).all()
    assert place.restore(np.float32([[1, 1, 4, 2]])).tolist() == [[4, 1, 16, 2]]


def test_a_stretch_samples_unless_it_is_asked_to_average():
    stripes = np.tile(np.uint8([0, 0, 0, 200]), (4, 4))
    assert not letterbox(stripes, (4, 4), 1, Framing("stretch"))[0].any()


@pytest.mark.parametrize(("original", "resized"), [((30, 70), (27, 64)), ((200, 99), (64, 31)), ((1, 900), (1, 64))])
def test_a_picture_in_the_corner_has_its_border_below_or_to_the_right(original, resized):
    pixels, place = letterbox(np.full((*original, 3), 200, np.uint8), (64, 64), 3, Framing("corner", border=7))
    expected = np.full((64, 64, 3), 7)
    expected[: resized[0], : resized[1]] = 200
    assert np.array_equal(pixels, expected)
    np.testing.assert_allclose(place.restore(np.float32([0, 0, *resized[::-1]])), [0, 0, *original[::-1]])


@pytest.mark.parametrize("resize", [224, 232, 256])
@pytest.mark.parametrize("original", [(375, 500), (641, 427), (100, 100)])
def test_a_zoomed_crop_is_torchvision_s_resize_and_centre_crop(original, resize):
    from PIL import Image
    from torchvision.transforms import CenterCrop, Resize

    picture = np.random.default_rng(0).integers(0, 256, (*original, 3), np.uint8)
    resized = Resize(resize)(Image.fromarray(picture))
    pixels, place = letterbox(picture, (224, 224), 3, Framing("crop", zoom=resize / 224))
    assert place.resized == resized.size[::-1]
    assert np.abs(pixels.astype(int) - np.array(CenterCrop(224)(resized))).max() <= 1
