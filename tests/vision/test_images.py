import numpy as np
import pytest
from PIL import Image

from yolith.errors import YolithError
from yolith.vision.images import find_images, read_image

COLOURS = np.uint8([(255, 0, 0), (0, 200, 0), (0, 0, 150), (90, 90, 90)])
PICTURE = COLOURS[np.arange(24).reshape(4, 6) % 5 % 4].repeat(16, axis=0).repeat(16, axis=1)
GREY = PICTURE.max(axis=2)


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("plain é.PNG", Image.fromarray(PICTURE), PICTURE),
        ("plain.bmp", Image.fromarray(PICTURE), PICTURE),
        ("plain.tiff", Image.fromarray(PICTURE), PICTURE),
        ("alpha.png", Image.fromarray(PICTURE).convert("RGBA"), PICTURE),
        ("palette.png", Image.fromarray(PICTURE).quantize(4), PICTURE),
        ("grey.png", Image.fromarray(GREY), np.dstack([GREY] * 3)),
        ("grey alpha.png", Image.fromarray(GREY).convert("LA"), np.dstack([GREY] * 3)),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("deep.tif", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
    ],
)
def test_every_kind_of_file_reads_as_rgb(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), expected)


def test_photograph_taken_sideways_reads_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    Image.fromarray(np.rot90(PICTURE)).save(tmp_path / "a.jpg", exif=exif, quality=100, subsampling=0)
    np.testing.assert_allclose(read_image(tmp_path / "a.jpg").astype(int), PICTURE, atol=3)


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.95])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
def test_truncated_file_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(YolithError, match="truncated"):
        read_image(path)


def test_image_beyond_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 50000 50000 255\n" + bytes(100))
    with pytest.raises(YolithError, match="limit"):
        read_image(tmp_path / "a.pgm")


def test_folder_gives_its_images_and_nothing_else(tmp_path):
    for name in ("b.JPG", "a.png", "sub/c.jpeg", "notes.txt", "Thumbs.db", "._a.png", ".cache/d.png", "e.png/f.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / name for name in ("a.png", "b.JPG", "sub/c.jpeg")]
