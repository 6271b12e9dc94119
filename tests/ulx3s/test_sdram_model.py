"""The SDRAM's model keeps what it is given, and notices each rule when it is broken by one cycle."""

import ctypes

import numpy as np
import pytest

from tests.ulx3s.board import FASTEST_DIVISOR, library
from yolith.hardware.target_file import target

PERIOD_NS = 10
LOAD_MODE, REFRESH, PRECHARGE, ACTIVATE, WRITE, READ, _, NOP = range(8)
ALL_BANKS = 1 << 10


def edge(command, bank=0, address=0, mask=0, data=None):
    return [(1, command, bank, address, mask, data or 0, 0 if data is None else 0xFFFF)]


def wait(cycles):
    return edge(NOP) * cycles


def start(pause=20_000, refreshes=8, mode=0x20, after=1):
    refresh = edge(REFRESH) + wait(6)
    commands = edge(PRECHARGE, address=ALL_BANKS) + wait(2) + refresh * refreshes + edge(LOAD_MODE, address=mode)
    return wait(pause - 1) + commands + wait(after)


def play(edges):
    """The data at each edge, and the first fault."""
    pins, data, fault = np.array(edges, np.uint16), np.zeros(len(edges), np.uint16), ctypes.create_string_buffer(200)
    library(target("ulx3s"), FASTEST_DIVISOR).sdram_play(
        ctypes.c_double(PERIOD_NS), pins.ctypes, len(pins), data.ctypes, fault, len(fault)
    )
    return data, fault.value.decode()


OPEN = start() + edge(ACTIVATE) + wait(4)


@pytest.mark.parametrize("latency", [2, 3])
def test_a_word_comes_back_at_its_latency_and_no_other_time(latency):
    writes = edge(WRITE, 3, 511, data=0x1234) + edge(WRITE, 3, 511, mask=1, data=0xABCD)
    opened = start(mode=latency << 4) + edge(ACTIVATE, 3, 8191) + wait(2)
    data, fault = play(opened + writes + edge(READ, 3, 511) + wait(4))
    assert not fault
    assert list(np.flatnonzero(data[-5:] == 0xAB34)) == [latency]


@pytest.mark.parametrize(
    ("rule", "edges", "allowed", "broken"),
    [
        ("pause", lambda n: start(pause=n), 20_000, 19_999),
        ("too few refreshes", lambda n: start(refreshes=n), 8, 7),
        ("a mode other", lambda n: start(mode=n), 0x30, 0x31),
        ("tMRD", lambda n: start(after=n) + edge(ACTIVATE), 1, 0),
        ("tRCD", lambda n: start() + edge(ACTIVATE) + wait(n) + edge(READ), 2, 1),
        ("tRRD", lambda n: start() + edge(ACTIVATE) + wait(n) + edge(ACTIVATE, 1), 1, 0),
        ("tRAS", lambda n: start() + edge(ACTIVATE) + wait(n) + edge(PRECHARGE), 4, 3),
        ("tRP", lambda n: OPEN + edge(PRECHARGE) + wait(n) + edge(ACTIVATE), 2, 1),
        ("tRP", lambda n: OPEN + edge(PRECHARGE) + wait(n) + edge(REFRESH), 2, 1),
        ("tWR", lambda n: OPEN + edge(WRITE, data=1) + wait(n) + edge(PRECHARGE), 1, 0),
        ("tRFC", lambda n: start() + edge(REFRESH) + wait(n) + edge(ACTIVATE), 6, 5),
        ("drives data", lambda n: OPEN + edge(READ) + wait(n) + edge(WRITE, data=1), 3, 2),
        ("no data", lambda n: OPEN + edge(WRITE, mask=n), 3, 1),
        ("no open row", lambda n: OPEN + edge(READ, n), 0, 1),
        ("an open bank", lambda n: OPEN + wait(9) + edge(ACTIVATE, n), 1, 0),
        ("a bank is open", lambda n: OPEN + edge(PRECHARGE, n) + wait(2) + edge(REFRESH), 0, 1),
        ("fallen behind", lambda n: start() + (edge(REFRESH) + wait(n - 1)) * 300, 781, 790),
    ],
)
def test_each_rule(rule, edges, allowed, broken):
    assert play(edges(allowed))[1] == ""
    assert rule in play(edges(broken))[1]
