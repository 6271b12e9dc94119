"""Values as the bits of a port."""

import re
from types import SimpleNamespace

from tb.golden.instructions import Segment
from yolith.hardware.sources import RTL


def pack(values, bits):
    """Packs values into one integer, the first in the lowest bits, each in two's complement."""
    return sum(int(value) % (1 << bits) << bits * index for index, value in enumerate(values))


def unpack(word, bits, count):
    return [word >> bits * index & (1 << bits) - 1 for index in range(count)]


def _read_package():
    """A Verilog package's constants, and the widths of each struct's fields from the lowest.

    A struct within a struct is flattened.
    """
    constants, structs = {}, {}
    package = (RTL / "yolith_pkg.sv").read_text(encoding="utf-8")
    for name, value in re.findall(r"localparam int (\w+) = (.*?);", package):
        constants[name] = eval(value, dict(constants))
    for body, name in re.findall(r"typedef struct packed \{(.*?)\} (\w+);", package, re.DOTALL):
        structs[name] = {}
        for kind, top, field in reversed(re.findall(r"^ *(\w+) +(?:\[(.+?):0\] +)?(\w+);", body, re.MULTILINE)):
            structs[name] |= structs.get(kind, {field: eval(top or "0", dict(constants)) + 1})
    return SimpleNamespace(**constants), structs


PACKAGE, STRUCTS = _read_package()


def encode(struct, **fields):
    """Fields that are left out are zero."""
    word = 0
    for name, bits in reversed(STRUCTS[struct].items()):
        word = word << bits | int(fields.pop(name, 0)) % (1 << bits)
    assert not fields, f"{struct} has no such fields: {fields}"
    return word


def decode(struct, word):
    fields = {}
    for name, bits in STRUCTS[struct].items():
        word, fields[name] = divmod(word, 1 << bits)
    return fields


def encode_segment(segment, struct="segment_t"):
    return encode(struct, **segment._asdict())


def decode_burst(word):
    return Segment(**decode("burst_t", word))


def beat_addresses(burst):
    """For each beat of a burst, the addresses of its two words; None for one that lies outside."""
    words = burst.words
    firsts = range(words.start & ~1, words.stop, 2)
    return [[address if address in words else None for address in (first, first + 1)] for first in firsts]


def encode_beat(words, filler=0):
    """Makes a beat from two words, either of which may be None."""
    data = pack([filler if word is None else word for word in words], 128)
    return encode("beat_t", words=pack([word is not None for word in words], 1), data=data)


def read_beat(bench, pin, client=0):
    """Reads a beat's two words from a pin. A half that holds no word may be X."""
    low = PACKAGE.BEAT_BITS * client
    return [
        bench.part(pin, low + 128 * half, 128) if bench.part(pin, low + 256 + half, 1) else None for half in range(2)
    ]


def noise(address):
    """A word that differs in every byte lane from one address to the next."""
    return pow(address + 2, 37, 2**128 - 159) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128
