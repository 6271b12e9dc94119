"""Users' names stay text in the pages, and stay out of file paths."""

from dataclasses import replace

import pytest
from lxml import html

import yolith
from yolith.compiler import lower
from yolith.hardware.targets import TARGETS
from yolith.heads import stock
from yolith.ir.graph import IMAGE
from yolith.ir.qgraph import QGraph

LAYER = '../<b id="x">層</b> & $\\frac$ {{ 7 * 7 }}'
CLASSES = ("<script>alert(1)</script>", "R&D 空洞", "third")


@pytest.fixture(scope="module")
def oddly_named(tiny_network, tmp_path_factory):
    """A network of one layer."""
    network = yolith.load(tiny_network)
    node, layer = network.graph.nodes[0], network.qgraph.layers[0]
    head = stock.anchored("yolov5", [LAYER], [2], [[(1, 1)]], 3)
    graph = replace(network.graph, nodes=(replace(node, name=LAYER),), head=head, class_names=CLASSES)
    maps = {IMAGE: network.qgraph.maps[IMAGE], LAYER: network.qgraph.maps[layer.name]}
    qgraph = QGraph(maps, (replace(layer, name=LAYER, float_node=LAYER),), (LAYER,))
    path = tmp_path_factory.mktemp("names") / "<i>net.ylt"
    replace(network, graph=graph, qgraph=qgraph, program=lower(qgraph, TARGETS["tiny"])).save(path)
    return path


@pytest.mark.parametrize("name", ["freeze", "profile"])
def test_names_stay_text(command, oddly_named, pictures, tmp_path, name):
    result = command(name, oddly_named, pictures / "00.png", "-o", tmp_path / "out")
    assert result.status == 0
    assert LAYER in result.out
    page = html.parse(tmp_path / f"out/{name}.html")
    assert not page.xpath("//script | //b | //i")
    assert page.xpath("//tbody/tr/td[2]//text()") == [LAYER]
    assert {", ".join(CLASSES), oddly_named.name} <= set(page.xpath("//dd/text()"))
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {tmp_path / "out"}
