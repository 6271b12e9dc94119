"""Runs a network on any back end, from pictures to the head's logits."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from yolith.errors import YolithError
from yolith.heads.kind import head_of
from yolith.heads.logits import Logits
from yolith.inference.deferred import Digest
from yolith.ir.qgraph import Integers
from yolith.network import Network, target_of
from yolith.runtime.backends import HARDWARE_BACKENDS, open_device
from yolith.runtime.driver import Driver
from yolith.vision.boxes import Boxes, Floats, Selection
from yolith.vision.letterbox import Letterbox, Pixels, float_input, integer_input, network_input

BACKENDS = ("float", "ref", *HARDWARE_BACKENDS)


@dataclass(frozen=True, eq=False)
class Output:
    maps: dict[str, Logits]  # by the head's outputs
    place: Letterbox
    cycles: int | None = None  # only a hardware back end counts them
    sha256: Digest | None = None  # None on the float back end, and if the outputs were not brought back whole

    @property
    def logits(self) -> dict[str, Floats]:
        """Every output, in float. Decoding converts only those that it needs."""
        return {name: each.whole() for name, each in self.maps.items()}


class Runner:
    def __init__(self, network: Network, backend: str, device: str | None = None) -> None:
        if backend not in BACKENDS:
            raise YolithError(f"no back end is called {backend!r}; there are {', '.join(BACKENDS)}")
        if device is not None and backend not in HARDWARE_BACKENDS:
            raise YolithError(f"the {backend} back end runs on the host, and takes no device")
        self.network = network
        self._backend = backend
        self._driver: Driver | None = None
        if backend in HARDWARE_BACKENDS:
            with ExitStack() as on_failure:
                opened = open_device(backend, target_of(network), device)
                on_failure.callback(opened.close)
                self._driver = Driver(opened)
                self._driver.load(network.program)
                on_failure.pop_all()

    def stream(self, pictures: Iterable[Pixels], conf: float | None = None) -> Iterator[Output]:
        """One output for each picture, in order. Hardware takes the next picture before it gives an output.

        If `conf` is given, a board behind a slow link may leave out whatever cannot score above it.
        """
        graph = self.network.graph
        places: deque[Letterbox] = deque()
        failures: list[Exception] = []

        def inputs() -> Iterator[Pixels]:
            try:
                for picture in pictures:
                    pixels, place = network_input(graph, picture, self.network.size)
                    places.append(place)
                    yield pixels
            except Exception as error:  # held back, since the hardware still owes the previous picture's output
                failures.append(error)

        if self._driver is None:
            for pixels in inputs():
                yield self._on_host(pixels, places.popleft())
        else:
            sieves = [] if conf is None else head_of(graph).sieves(self.network.qgraph.maps, conf)
            for frame in self._driver.stream(inputs(), sieves):
                output = self._from_integers(frame.outputs, places.popleft(), frame.cycles)
                yield output if frame.whole else replace(output, sha256=None)
        if failures:
            raise failures[0]

    def selected(self, output: Output, wanted: Selection) -> Boxes:
        """The boxes to report, best first, in the pixels of the network's input."""
        return head_of(self.network.graph).select(output.maps, wanted, self.network.size)

    def close(self) -> None:
        if self._driver is not None:
            self._driver.close()

    def _on_host(self, pixels: Pixels, place: Letterbox) -> Output:
        from yolith.reference import floating, integer

        if self._backend == "ref":
            return self._from_integers(integer.run(self.network.qgraph, integer_input(pixels)), place, None)
        maps = floating.run(self.network.graph, float_input(pixels))
        return Output({name: Logits(maps[name]) for name in self.network.graph.head.outputs}, place)

    def _from_integers(self, maps: Mapping[str, Integers], place: Letterbox, cycles: int | None) -> Output:
        qgraph = self.network.qgraph
        outputs = {name: Logits(maps[name], qgraph.maps[name]) for name in qgraph.outputs}
        return Output(outputs, place, cycles, Digest([maps[name] for name in qgraph.outputs]))
