import re
from contextlib import closing

import numpy as np
import pytest

import yolith
from tb.golden.seeded_darknet import write_weights
from tests.frontend.libdarknet import Darknet, stock_cfg
from yolith import frontend
from yolith.errors import YolithError
from yolith.ir.framing import Framing
from yolith.reference import floating
from yolith.vision.images import read_image
from yolith.vision.letterbox import float_input, network_input

NET = "[net]\nwidth=24\nheight=16\nchannels=3\n"
REGION = "[region]\nanchors=1.5,2, 3,1\nnum=2\nclasses=3\nsoftmax=1\n"
YOLO = "[yolo]\nanchors=4,6, 9,5, 20,30\nnum=3\nmask=0,2\nclasses=3\n"


def conv(filters=8, activation="leaky", **options):
    options = {"filters": filters, "size": 3, "pad": 1, "batch_normalize": 1, "activation": activation} | options
    return "[convolutional]\n" + "".join(f"{key}={value}\n" for key, value in options.items())


LOGITS = conv(16, "linear", size=1, batch_normalize=0)
PLAIN = NET + conv() + "[maxpool]\nsize=2\nstride=2\n" + LOGITS + REGION


def saved(folder, text, **options):
    """The weights' path. The cfg lies beside them."""
    (folder / "net.cfg").write_text(text)
    return write_weights(folder / "net.cfg", folder / "net.weights", **options)


def assert_matches_darknet(cfg, weights, picture, conf):
    """Every layer's map, and every box."""
    graph = frontend.load(weights, cfg=cfg)
    image = float_input(network_input(graph, picture, graph.size)[0])
    maps = floating.run(graph, image)
    with closing(Darknet(cfg, weights, image)) as darknet:
        for number, name in {re.search(r"\d+", node.name)[0]: node.name for node in graph.nodes}.items():
            expected = darknet.layer(int(number))
            np.testing.assert_allclose(maps[name], expected, atol=1e-4 * abs(expected).max(), err_msg=name)
        expected = darknet.boxes(len(graph.class_names), conf)
    ours = np.column_stack(graph.head.decode(maps, conf, every_class=True)[:3])
    assert len(ours) == len(expected) > 3
    for box in expected:  # the two list them in different orders
        alike = ours[abs(ours[:, 4] - box[4]) < 1e-4]
        assert (abs(alike - box).max(axis=1) < 0.02).any(), box


MIDDLES = {
    "pool of 2 by 1": "[maxpool]\nsize=2\nstride=1\n",
    "pool of 3 by 2": "[maxpool]\nsize=3\nstride=2\n",
    "pool of 4, on negative values": conv(activation="linear") + "[maxpool]\nsize=4\nstride=2\n",
    "pool whose size is its stride": "[max]\nstride=2\n",
    "reorg": "[reorg]\nstride=2\n",
    "reorg by 4": conv(16) + "[reorg]\nstride=4\n",
    "groups": conv(12, groups=4) + conv(12, groups=12, size=5, stride=2),
    "padding by number": conv(pad=0, padding=2, size=5),
    "activations": conv(activation="relu") + conv(activation="logistic"),
    "shortcut past a dropout": conv() + "[dropout]\nprobability=.5\n[shortcut]\nfrom=-3\nactivation=linear\n",
    "shortcut with an activation": conv() + "[shortcut]\nfrom=0\nactivation=leaky\n",
    "shortcut from fewer channels": conv(12) + "[shortcut]\nfrom=0\nactivation=linear\n",
    "shortcut from more channels": conv(4) + "[shortcut]\nfrom=0\nactivation=linear\n",
    "upsample and route": conv(stride=2) + "[upsample]\nstride=2\n[route]\nlayers=-1, 0\n",
    "upsample by 4": conv(stride=2) + conv(stride=2) + "[upsample]\nstride=4\n",
    "two heads": conv(stride=2) + LOGITS + YOLO.replace("0,2", "1,2") + "[route]\nlayers=-4\n",
}


@pytest.mark.parametrize("middle", MIDDLES)
def test_layer_matches_darknet(middle, tmp_path, pictures):
    weights = saved(tmp_path, NET + conv() + MIDDLES[middle] + LOGITS + YOLO)
    assert_matches_darknet(tmp_path / "net.cfg", weights, read_image(pictures / "00.png"), 0.2)


@pytest.mark.parametrize("old_header", [False, True])
@pytest.mark.parametrize("softmax", [0, 1])
def test_region_head_and_both_headers_match_darknet(softmax, old_header, tmp_path, pictures):
    weights = saved(tmp_path, PLAIN.replace("softmax=1", f"softmax={softmax}"), old_header=old_header)
    assert_matches_darknet(tmp_path / "net.cfg", weights, read_image(pictures / "00.png"), 0.2)


@pytest.mark.parametrize("name", [pytest.param("yolov2-voc", marks=pytest.mark.full_size), "yolov2-tiny-voc"])
def test_yolov2_with_seeded_weights_matches_darknet(name, shared, assets, tmp_path):
    cfg = shared / f"models/darknet/{name}.cfg"
    weights = write_weights(cfg, tmp_path / "seeded.weights")
    assert_matches_darknet(cfg, weights, read_image(assets / "bus.jpg"), 0.1)
    weights.unlink()


def test_yolov3_tiny_with_seeded_weights_matches_darknet(assets, tmp_path):
    weights = write_weights(stock_cfg("yolov3-tiny"), tmp_path / "seeded.weights")
    assert_matches_darknet(stock_cfg("yolov3-tiny"), weights, read_image(assets / "bus.jpg"), 0.6)
    weights.unlink()


def with_revision(weights, revision, path):
    contents = weights.read_bytes()
    path.write_bytes(contents[:8] + np.int32(revision).tobytes() + contents[12:])
    return path


def test_trained_yolo_fastest_matches_darknet(shared, assets, tmp_path):
    """Debian's is the original Darknet, so the weights are marked as that one's."""
    cfg = shared / "models/darknet/yolo-fastest-1.1.cfg"
    weights = with_revision(cfg.with_suffix(".weights"), 0, tmp_path / "net.weights")
    assert_matches_darknet(cfg, weights, read_image(assets / "bus.jpg"), 0.05)


@pytest.mark.parametrize(("revision", "gain"), [(0, 1 / (1e-7**0.5 + 1e-6)), (5, 1 / (1e-7 + 1e-5) ** 0.5)])
def test_batch_norm_is_that_of_the_darknet_that_wrote_the_file(revision, gain, tmp_path):
    weights = saved(tmp_path, NET + conv(1, size=1) + LOGITS + YOLO)
    numbers = np.fromfile(weights, "<f4")
    numbers[5:12] = 0, 1, 0, 1e-7, 1, 1, 1  # the bias, scale, mean and variance, and three weights
    numbers.tofile(weights)
    graph = frontend.load(with_revision(weights, revision, weights))
    np.testing.assert_allclose(graph.nodes[0].weight, gain, rtol=1e-5)


@pytest.mark.parametrize(
    ("revision", "option", "flag", "fit"),
    [
        (0, "", None, "letterbox"),
        (5, "", None, "stretch"),
        (5, "letter_box=1\n", None, "letterbox"),
        (5, "", "letterbox", "letterbox"),
        (0, "", "stretch", "stretch"),
    ],
)
def test_fit_is_that_of_the_darknet_that_wrote_the_file(revision, option, flag, fit, tmp_path):
    weights = saved(tmp_path, NET + option + conv() + LOGITS + YOLO)
    assert frontend.load(with_revision(weights, revision, weights), fit=flag).framing == Framing(fit, 128)


def test_later_darknets_route_groups_and_wider_centres(tmp_path):
    route = "[route]\nlayers=0,1\ngroups=2\ngroup_id=1\n"
    graph = frontend.load(saved(tmp_path, NET + conv() + conv(4) + route + LOGITS + YOLO + "scale_x_y=1.2\n"))
    maps = floating.run(graph, np.random.default_rng(0).random((3, 16, 24), np.float32))
    np.testing.assert_array_equal(maps["copy2"], np.concatenate([maps["conv0"][4:], maps["conv1"][2:]]))
    corners = graph.head.decode({"conv3": np.tile([30, -30, 0, 0, 9, 9, 0, 0], 2).reshape(16, 1, 1)}, 0.5).corners
    np.testing.assert_allclose(corners[0], [1.1 - 2, -0.1 - 3, 1.1 + 2, -0.1 + 3], atol=1e-5)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: ("# 检测\n" + text.replace("\n", " \t# größe\n")).encode("gb18030"),
        lambda text: ("; old\n\n" + text.replace("=", " = ").replace("[net]", " [network] ").strip()).encode(),
        lambda text: text.replace("3,1\n", "3,1,\n").replace("size=2\n", "size=2\nsize=3\n").encode(),
    ],
)
def test_cfg_as_people_save_it(resave, tmp_path):
    clean = frontend.load(weights := saved(tmp_path, PLAIN))
    (tmp_path / "other.txt").write_bytes(resave(PLAIN))
    graph = frontend.load(weights, cfg=tmp_path / "other.txt")
    assert (graph.head, graph.size, repr(graph.nodes)) == (clean.head, clean.size, repr(clean.nodes))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[net]", "<html>", "not a Darknet cfg"),
        ("width=24\n", "", r"\[net\] at line 1: width is missing"),
        ("filters=8", "filters=eight", "line 5: filters=eight is not a whole number"),
        ("stride=2", "stride=0", "stride=0; it must be 1 or more"),
        ("stride=2", "stride 2", "line 13 is neither"),
        ("=leaky", "=selu", "activation=selu; these are supported"),
        ("=leaky", "=leaky\nantialiasing=1", "antialiasing=1; only 0"),
        ("=leaky", "=leaky\ngroups=2", "groups=2 must divide 3 inputs"),
        ("[maxpool]", "[crop]", r"\[crop\] at line 11: .* not supported"),
        ("[maxpool]", "[route]\nlayers=-5", "reads layer -5, and only 1 come before"),
        ("classes=3", "classes=4", "need filters=18 in the layer before, which has 16"),
        ("num=2", "num=3", "needs 6 numbers in anchors, which has 4"),
        (REGION, "", r"no \[region\] or \[yolo\]"),
    ],
)
def test_bad_cfg_names_its_fault(old, new, cause, tmp_path):
    weights = saved(tmp_path, PLAIN)
    (tmp_path / "net.cfg").write_text(PLAIN.replace(old, new))
    with pytest.raises(YolithError, match=rf"net\.cfg: .*{cause}"):
        frontend.load(weights)


@pytest.mark.parametrize("size", [1584, 1592, 1000])
def test_weights_of_another_length_are_refused_with_both_sizes(size, tmp_path):
    weights = saved(tmp_path, PLAIN)
    weights.write_bytes(weights.read_bytes().ljust(size, b"\0")[:size])
    with pytest.raises(YolithError, match=rf"net\.weights: holds {size:,} bytes, and its cfg calls for 1,588"):
        frontend.load(weights)


def test_diverged_weights_name_their_layer(tmp_path):
    weights = saved(tmp_path, PLAIN)
    weights.write_bytes(weights.read_bytes()[:-4] + np.float32("nan").tobytes())
    with pytest.raises(YolithError, match="conv2 holds NaN"):
        frontend.load(weights)


def test_files_in_the_wrong_place(tmp_path):
    weights = saved(tmp_path, PLAIN).rename(tmp_path / "final.weights")
    with pytest.raises(YolithError, match=r"give its \.cfg file with --cfg"):
        frontend.load(weights)
    with pytest.raises(YolithError, match=r"give the \.weights file as the model"):
        frontend.load(tmp_path / "net.cfg", cfg=weights)
    with pytest.raises(YolithError, match=r"none\.cfg: No such file"):
        frontend.load(weights, cfg=tmp_path / "none.cfg")


def test_names_as_people_save_them(tmp_path):
    weights, names = saved(tmp_path, PLAIN), tmp_path / "net.names"
    names.write_bytes("\ufeffcafé \r\ntraffic light\r\n=1+1\r\n\r\n".encode())
    assert frontend.load(weights, names=names).class_names == ("café", "traffic light", "=1+1")
    for contents, cause in ((b"a\nb\n", "2 names, .* 3 classes"), ("a\nb\nc".encode("utf-16"), "not text in UTF-8")):
        names.write_bytes(contents)
        with pytest.raises(YolithError, match=cause):
            frontend.load(weights, names=names)


def test_command_compiles_and_stores_a_darknet_model(command, tmp_path, pictures):
    weights = saved(tmp_path, NET + conv() + "[reorg]\nstride=2\n" + LOGITS + REGION).rename(tmp_path / "w")
    (tmp_path / "names").write_text("a\nb\nc\n")
    options = "--cfg", tmp_path / "net.cfg", "--names", tmp_path / "names", "--target", "z7020"
    outcome = command("compile", weights, *options, "--calib", pictures, "-o", tmp_path / "net.ylt")
    assert outcome.status == 0, outcome.err
    network, graph = yolith.load(tmp_path / "net.ylt"), frontend.load(weights, cfg=tmp_path / "net.cfg")
    assert (network.class_names, network.size, network.qgraph.activation_bits) == (("a", "b", "c"), (16, 24), 16)
    assert (network.graph.head, network.graph.framing) == (graph.head, graph.framing)


def test_16_bits_on_an_8_bit_target_are_refused(tmp_path, pictures):
    with pytest.raises(YolithError, match=r"z7100 has only 8-bit activations; these targets have 16: .*z7020"):
        yolith.compile(saved(tmp_path, PLAIN), pictures, act_bits=16)
