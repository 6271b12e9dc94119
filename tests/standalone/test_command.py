from dataclasses import replace

import numpy as np
import pytest

from tests.c.networks import headed
from tests.standalone.box_networks import box_network
from yolith.ir.framing import Framing
from yolith.standalone.loop import checked_crop
from yolith.vision.images import read_image


@pytest.fixture
def network(tmp_path):
    box_network().save(tmp_path / "net.ylt")
    return tmp_path / "net.ylt"


def test_a_photograph_goes_in_by_the_camera_and_comes_out_of_the_display(command, network, assets, tmp_path):
    done = command("standalone", network, "--simulate", assets / "zidane.jpg", "-o", tmp_path / "screen.png")
    assert done.status == 0, done.err
    screen = read_image(tmp_path / "screen.png")
    outline = (screen == (0, 255, 0)).all(axis=-1)
    rows, columns = np.nonzero(outline)
    assert f"box from ({columns.min()}, {rows.min()}) to ({columns.max()}, {rows.max()})" in done.out
    photograph = read_image(assets / "zidane.jpg").reshape(180, 4, 320, 4, 3).mean(axis=(1, 3))
    assert np.abs(screen[30:210] - photograph)[~outline[30:210]].mean() < 4  # RGB565's steps are 8, 4 and 8
    assert not screen[:30][~outline[:30]].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--simulate", "absent.jpg"), "absent.jpg"),
        (("--simulate", "any.jpg", "--status"), "needs --device"),
        (("--simulate", "any.jpg", "-o", "screen.gif"), ".png file"),
        (("--device", "port", "-o", "screen.png"), "goes with --simulate"),
        (("--device", "port", "--crop", 300, 0, 100, 100), "within the camera's picture"),
    ],
)
def test_mistakes_are_named(command, network, arguments, message):
    done = command("standalone", network, *arguments)
    assert done.status == 2 and message in done.err


def test_a_network_for_another_target_is_refused(command):
    done = command("standalone", "gpr", "--device", "port")
    assert done.status == 2 and "--target k325t" in done.err


def test_the_default_crop_follows_the_network_s_zoom():
    def crop(zoom):
        graph = replace(network.graph, framing=Framing("crop", zoom=zoom))
        return checked_crop(replace(network, graph=graph), 0.5)

    network = headed("box", size=(8, 8))
    assert (crop(1), crop(256 / 224)) == ((40, 0, 240, 240), (55, 15, 210, 210))
