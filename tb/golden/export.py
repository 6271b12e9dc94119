"""Exports the integer reference layer by layer, as .npy and as $readmemh files. See docs/verification.md."""

import argparse
import io
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import yolith
from tb.golden.case import pack_map
from yolith.files import write_file
from yolith.hardware import layout
from yolith.ir.program import Region
from yolith.ir.qgraph import Integers, Layer, QConv, QMaxPool
from yolith.network import Network
from yolith.reference import integer
from yolith.vision.images import read_image
from yolith.vision.letterbox import Pixels, integer_input, network_input

INDEX = "layers.json"
PARAMETERS = ("weight", "bias", "multiplier", "shift", "table", "limits")
DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def readmemh(data: bytes, line_bytes: int) -> bytes:
    """One little-endian number of `line_bytes` on each line."""
    lines = np.frombuffer(data, np.uint8).reshape(-1, line_bytes)[:, ::-1]
    digits = DIGITS[np.stack([lines >> 4, lines & 15], axis=2).reshape(len(lines), -1)]
    return np.column_stack([digits, np.full(len(lines), ord("\n"), np.uint8)]).tobytes()


def npy(values: NDArray[np.generic]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, values, allow_pickle=False)
    return buffer.getvalue()


def export(network: Network, picture: Pixels, folder: Path) -> int:
    """Returns the number of layers. The files that an earlier export listed are removed, and no others."""
    graph, program = network.qgraph, network.program
    pixels, _ = network_input(network.graph, picture, network.size)
    maps = integer.run(graph, integer_input(pixels))
    files = {
        "image.npy": npy(pixels),
        "image.hex": readmemh(layout.pack_picture(pixels), layout.WORD),
        "constants.hex": readmemh(program.constants.tobytes(), layout.WORD),
        "instructions.hex": readmemh(program.instructions.astype("<u4").tobytes(), 4),
    }
    layers = []
    for number, layer in enumerate(graph.layers):
        stem = f"{number:03}-{re.sub(r'[^A-Za-z0-9._]+', '_', layer.name)[:100]}"
        files |= _layer_files(stem, layer, maps[layer.name])
        place = program.maps.get(layer.name)
        where = place and {"region": place.region.name, "offset": place.offset}
        layers.append({"files": stem, "shape": maps[layer.name].shape, "memory": where, **_attributes(layer)})
    index = {
        "target": program.target,
        "activation_bits": graph.activation_bits,
        "region_bytes": {region.name: program.region_bytes[region] for region in Region},
        "layers": layers,
        "files": sorted(files),
    }
    stale = _listed(folder) - files.keys()
    for name, contents in (files | {INDEX: json.dumps(index, indent=1).encode()}).items():
        write_file(folder / name, contents)
    for path in folder.iterdir():
        if path.name in stale:
            path.unlink()
    return len(layers)


def _listed(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / INDEX).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _layer_files(stem: str, layer: Layer, output: Integers) -> dict[str, bytes]:
    files = {f"{stem}.npy": npy(output), f"{stem}.hex": readmemh(pack_map(output).tobytes(), layout.WORD)}
    for name in PARAMETERS if isinstance(layer, QConv) else ():
        if (values := getattr(layer, name)) is None:
            continue
        files[f"{stem}.{name}.npy"] = npy(values)
        files[f"{stem}.{name}.hex"] = readmemh(values.astype(f"<i{values.itemsize}").tobytes(), values.itemsize)
    return files


def _attributes(layer: Layer) -> dict[str, object]:
    kind = "conv" if isinstance(layer, QConv) else "max_pool" if isinstance(layer, QMaxPool) else "reorg"
    return {"kind": kind} | {name: value for name, value in asdict(layer).items() if name not in PARAMETERS}


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", metavar="NET.ylt")
    parser.add_argument("image", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("build/golden"))
    arguments = parser.parse_args(argv)
    try:
        count = export(yolith.load(arguments.network), read_image(arguments.image), arguments.output)
    except yolith.YolithError as error:
        print(f"golden: error: {error}", file=sys.stderr)
        return 2
    print(f"{count} layers, listed in {arguments.output / INDEX}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
