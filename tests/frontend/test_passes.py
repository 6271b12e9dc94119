"""The passes that all importers share, on drafts written by hand."""

import numpy as np
import pytest

from tests.quant.test_quantize import conv
from yolith.errors import YolithError
from yolith.frontend import passes
from yolith.frontend.passes.draft import Draft
from yolith.frontend.passes.steps import Activate, Affine, BatchNorm, Channels, GlobalAverage, Pad
from yolith.heads import ClassifierHead
from yolith.ir.graph import IMAGE, Activation, Add, Padding
from yolith.reference import floating

PICTURE = np.random.default_rng(0).random((3, 6, 8), np.float32)
STEM = conv("a", IMAGE, 3, activation="linear")
GAINS = np.linspace(0.5, 2, 8)
RELU = Activation("relu")


def finished(*nodes, picture=PICTURE):
    """The graph, the stem's own map, and the output's."""
    graph, stem = (
        passes.finish(Draft(3, each, ClassifierHead(each[-1].name), ("x",), picture.shape[1:]))
        for each in ((STEM, *nodes), (STEM,))
    )
    return graph, floating.run(stem, picture)["a"], floating.run(graph, picture)[graph.head.output]


def test_steps_in_any_order_fold_into_one_convolution_that_keeps_its_name():
    graph, x, found = finished(
        BatchNorm("norm", ("a",), GAINS, GAINS - 1, 1 - GAINS, GAINS[::-1]),
        Channels("some", ("norm",), range(2, 6)),
        Affine("twice", ("some",), 2.0, -1.0),
        Activate("relu", ("twice",), RELU),
    )
    gains = GAINS[:, None, None]
    expected = 2 * (gains * (x - 1 + gains) / gains[::-1] + gains - 1)[2:6] - 1
    np.testing.assert_allclose(found, expected.clip(0), atol=1e-5)
    assert [node.name for node in graph.nodes] == ["a"]


def test_a_convolution_that_another_node_reads_is_left_as_it_is():
    _, x, found = finished(Activate("relu", ("a",), RELU), Add("sum", ("a", "relu")))
    np.testing.assert_allclose(found, x + x.clip(0), atol=1e-5)


def test_steps_with_no_convolution_before_them_share_one_of_their_own():
    graph, x, found = finished(
        Add("sum", ("a", "a")), Affine("less", ("sum",), 1.0, -0.5), Activate("relu", ("less",), RELU)
    )
    np.testing.assert_allclose(found, (2 * x - 0.5).clip(0), atol=1e-5)
    assert [node.name for node in graph.nodes] == ["a", "sum", "less"]


def test_padding_joins_that_of_its_reader():
    graph, _, _ = finished(Pad("pad", ("a",), Padding(0, 1, 0, 0), 0.0), conv("b", "pad"))
    assert (graph.nodes[1].inputs, graph.nodes[1].padding) == (("a",), Padding(1, 2, 1, 1))


@pytest.mark.parametrize("size", [(15, 15), (16, 16), (17, 31), (1, 40), (67, 3)])
def test_average_of_any_size_is_exact_in_kernels_that_the_core_has(size):
    picture = np.random.default_rng(0).random((3, *size), np.float32)
    graph, x, found = finished(GlobalAverage("mean", ("a",)), picture=picture)
    np.testing.assert_allclose(found, x.mean(axis=(1, 2), keepdims=True), atol=1e-5)
    assert max(max(node.weight.shape[2:]) for node in graph.nodes) <= 15


@pytest.mark.parametrize(
    ("node", "fault"),
    [
        (conv("b", "missing"), "no node before it"),
        (conv("a", "a"), "written twice"),
        (conv("b", "a", inputs=4), "do not fit 8 channels"),
        (Channels("b", ("a",), range(4, 9)), "of 8"),
    ],
)
def test_unsound_draft_is_refused(node, fault):
    with pytest.raises(YolithError, match=fault):
        finished(node)


def test_pass_that_breaks_the_graph_is_named(monkeypatch):
    def behead(draft):
        return Draft(3, draft.nodes[:-1], draft.head, draft.class_names, None)

    monkeypatch.setattr(passes, "PASSES", (behead, *passes.PASSES))
    with pytest.raises(AssertionError, match="behead broke the graph"):
        finished(Activate("relu", ("a",), RELU))
