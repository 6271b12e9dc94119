"""Stands in for Linux's side of device nodes.

Each node is a real file, so opening, permissions and locks are the real thing. The calls that a character driver
would answer go to a Python object, and one that the object lacks fails the test.
"""

import io
import os
import select
from pathlib import Path
from types import SimpleNamespace

from yolith.runtime import nodes

CYCLES_PER_MS = 100  # the simulated clock is slow, so that a timeout is cheap


class Kernel:
    def __init__(self, monkeypatch):
        self.drivers = {}
        kernel = self

        class Node(io.FileIO):
            def __getattribute__(self, name):
                if name in ("read", "readinto", "write", "seek"):
                    return getattr(kernel.driver(self.fileno()), name)
                return super().__getattribute__(name)

        class Poller:
            def register(self, node, mask):
                self.node, self.mask = node.fileno(), mask

            def poll(self, milliseconds):
                ready = kernel.driver(self.node).poll(int(milliseconds * CYCLES_PER_MS))
                return [(self.node, select.POLLIN)] if ready and self.mask & select.POLLIN else []

        monkeypatch.setattr(nodes, "FileIO", Node)
        monkeypatch.setattr(nodes, "select", SimpleNamespace(poll=Poller, POLLIN=select.POLLIN))
        for name in ("pread", "pwrite"):
            monkeypatch.setattr(os, name, self._routed(name, getattr(os, name)))

    def add(self, path: Path, size=0, **calls):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.truncate(path, size)
        self.drivers[_identity(path.stat())] = SimpleNamespace(**calls)

    def driver(self, descriptor):
        return self.drivers.get(_identity(os.fstat(descriptor)))

    def _routed(self, name, real):
        def call(descriptor, *arguments):
            driver = self.driver(descriptor)
            return getattr(driver, name)(*arguments) if driver else real(descriptor, *arguments)

        return call


def _identity(status):
    return status.st_dev, status.st_ino
