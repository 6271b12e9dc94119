"""Writes a network as the bytes of a .ylb file, and those as a C array."""

import re
import zlib

import numpy as np

from yolith.errors import YolithError
from yolith.hardware import layout, target_file
from yolith.ir.graph import IMAGE
from yolith.ir.program import HostStep, Program, Region
from yolith.network import Network, target_of
from yolith.vision.letterbox import covered_size
from yolith.ylb import format
from yolith.ylb.format import Fit, Header, Level, Output, Preamble, Reorg, pack
from yolith.ylb.heads import decoding, output_label

_BYTES_A_LINE = 28


class _Parts:
    """What follows the header. Each method adds a part, and gives its place."""

    def __init__(self) -> None:
        self.contents = bytearray()

    def add(self, part: bytes) -> int:
        place = format.shape(Preamble).size + format.shape(Header).size + len(self.contents)
        self.contents += part.ljust(layout.align(len(part), 4), b"\0")
        return place

    def floats(self, values: object) -> int:
        return self.add(np.asarray(values, "<f4").tobytes())

    def words(self, values: object) -> int:
        return self.add(np.asarray(values, "<u4").tobytes())

    def text(self, text: str) -> int:
        """A name that came from a file's name keeps its bytes, even those that are not UTF-8."""
        if re.search("[\0\ud800-\udc7f\udd00-\udfff]", text):
            raise YolithError(f"the name {text!r} holds a character that C cannot take; compile with another name")
        return self.add(text.encode(errors="surrogateescape") + b"\0")


def flatten(network: Network) -> bytes:
    program, target, framing = network.program, target_of(network), network.graph.framing
    head, picture, parts = decoding(network.graph.head), program.maps[IMAGE], _Parts()
    if len(program.outputs) > format.MAX_OUTPUTS:
        raise YolithError(f"the network has {len(program.outputs)} outputs, and a .ylb holds {format.MAX_OUTPUTS}")
    outputs = [_output(network, name, parts) for name in program.outputs]
    index = program.outputs.index
    levels = [
        Level(index(boxes), index(scores), stride, span, parts.floats(anchors), len(anchors))
        for boxes, scores, stride, anchors, span in head.levels
    ]
    covered_height, covered_width = covered_size(network.size, framing.zoom)
    header = Header(
        fingerprint=program.fingerprint,
        clock_mhz=target.clock_mhz,
        estimated_cycles=program.estimated_cycles,
        bits=program.activation_bits,
        constants=parts.add(program.constants.tobytes()),
        constants_bytes=program.constants.nbytes,
        scratch_bytes=program.region_bytes[Region.SCRATCH],
        input_bytes=program.region_bytes[Region.INPUT],
        output_bytes=program.region_bytes[Region.OUTPUT],
        instructions=parts.words(program.instructions),
        instruction_count=program.instructions.shape[0],
        instruction_words=program.instructions.shape[1],
        reorgs=parts.add(pack(*(_reorg(program, step) for step in program.host_steps))),
        reorg_count=len(program.host_steps),
        picture_offset=picture.offset,
        channels=picture.channels,
        height=picture.height,
        width=picture.width,
        fit=Fit[framing.fit.upper()],
        border=framing.border,
        antialias=framing.antialias,
        covered_height=covered_height,
        covered_width=covered_width,
        outputs=parts.add(pack(*outputs)),
        output_count=len(outputs),
        kind=head.kind,
        flags=head.flags,
        bins=head.bins,
        levels=parts.add(pack(*levels)),
        level_count=len(levels),
        labels=parts.words([parts.text(name) for name in network.class_names]),
        label_count=len(network.class_names),
        target_name=parts.text(target.name),
        target_file=parts.text(target_file.text(target)),  # last, since a file ends with a zero
    )
    return seal(pack(header) + parts.contents)


def seal(body: bytes) -> bytes:
    """Puts the preamble before the header and its parts."""
    size = format.shape(Preamble).size + len(body)
    return pack(Preamble(format.MAGIC, format.VERSION, size, zlib.crc32(body))) + body


def symbol(stem: str) -> str:
    """The C name of the array in a file of this name."""
    name = re.sub("[^A-Za-z0-9]+", "_", f"{stem}_ylb").lstrip("_")
    return f"net_{name}" if name[0].isdigit() else name


def c_array(contents: bytes, name: str, private: bool) -> bytes:
    """A `private` array is for a header. Nothing of the network appears but as numbers."""
    numbers = [f"{value}," for value in range(256)]
    lines = (contents[start : start + _BYTES_A_LINE] for start in range(0, len(contents), _BYTES_A_LINE))
    declarations = f"extern const unsigned char {name}[];\nextern const size_t {name}_size;\n\n"
    size = f"const size_t {name}_size = sizeof {name};\n"
    return (
        "// A network for yolith_load, written by `yolith export`.\n#include <stddef.h>\n\n"
        + ("static " if private else declarations)
        + f"const unsigned char {name}[] = {{\n"
        + "".join(f"  {''.join(map(numbers.__getitem__, line))}\n" for line in lines)
        + f"}};\n{'' if private else size}"
    ).encode()


def _output(network: Network, name: str, parts: _Parts) -> Output:
    place, scaling = network.program.maps[name], network.qgraph.maps[name]
    if place.region != Region.OUTPUT or not (scaling.scale.astype(np.float32) > 0).all():
        raise YolithError(f"{name}: damaged in its place or its scales; compile the network again")
    pairs = parts.floats(np.stack([scaling.scale, scaling.zero_point], axis=1))
    label = parts.text(output_label(network.graph.head, name))
    return Output(label, place.offset, place.channels, place.height, place.width, pairs)


def _reorg(program: Program, step: HostStep) -> Reorg:
    source, target = program.maps[step.source], program.maps[step.target]
    shape = source.channels, source.height, source.width
    return Reorg(step.before, step.stride, *shape, source.region, source.offset, target.region, target.offset)
