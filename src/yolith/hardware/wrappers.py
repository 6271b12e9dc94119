"""Writes the Verilog that a module needs in order to hold `yolith_core`: parameters, ports, wires and the instance.

A wrapper states only how it differs from the core, so a port that is added to `ports.CORE_PORTS` reaches all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from yolith.hardware import ports
from yolith.hardware.ports import Port
from yolith.hardware.targets import Target

MEMORY_BUSES = "m_axi", "m1_axi"  # the names of a module's first memory port and of its second


@dataclass(frozen=True)
class Exposed:
    """A module that offers the core's ports as its own, in Verilog-2005.

    It has `clk2x` only if the target uses that. With two `axi_ports` it also holds a `yolith_axi_stripe`.
    """

    target: Target
    # The core's ports that the module's own logic handles, each with what it is connected to ("" leaves it open).
    connections: Mapping[str, str] = field(default_factory=dict)
    # The module's name for each of the core's ports that it renames, or None for one that it does not offer.
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    # A memory port's signals whose width differs. A wider one is padded with zeros, and a narrower one is cut.
    widths: Mapping[str, int] = field(default_factory=dict)
    # Constant outputs that a memory port gains, as sized literals, under the signal that they follow.
    constants: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    own_ports: tuple[Port, ...] = ()  # these follow the core's

    def port_list(self) -> list[str]:
        listed = []
        for port in self._offered():
            if port.name not in self.renamed:
                listed.append(replace(port, width=self._width(port)))
            elif name := self.renamed[port.name]:
                listed.append(Port(port.direction, name, self._bits(port)))
            listed += self._constants_after(port)
        return ports.declarations([*listed, *self.own_ports])

    def body(self, parameters: Mapping[str, object]) -> list[str]:
        lines, connections = [], {"clk2x": "1'b0"}
        for port in self._offered():
            lines += [f"assign {each.name} = {value};" for each, value in self._constants_after(port).items()]
            connection, inner, outer = port.name, self._bits(port) or 1, self._width(port) or 1
            if outer > inner:
                connection = f"{port.name}[{inner - 1}:0]"
                if port.direction == "output":
                    lines.append(f"assign {port.name}[{outer - 1}:{inner}] = {outer - inner}'d0;")
            elif outer < inner:
                lines.append(f"wire [{inner - outer - 1}:0] unused_{port.name};")
                connection = f"{{unused_{port.name}, {port.name}}}"
            connections[port.name] = self.connections.get(port.name, connection)
        if self.target.axi_ports == 2:
            lines += ["", *self._stripe(connections)]
            connections |= {port.name: f"core_{port.signal}" for port in ports.memory_port("m_axi")}
        return [*lines, "", *_core(overrides(parameters), connections)]

    def _stripe(self, outer: Mapping[str, str]) -> list[str]:
        """`outer` has what the signals of the two memory ports are connected to."""
        wires = [replace(port, width=port.bits(self.target.axi_bits)) for port in ports.memory_port("core")]
        connections = {
            "clk": outer["clk"],
            "rst": outer["rst"],
            **{f"s_axi_{wire.signal}": wire.name for wire in wires},
            **{
                f"m_axi_{wire.signal}": "{"
                + ", ".join(outer[f"{bus}_{wire.signal}"] for bus in MEMORY_BUSES[::-1])
                + "}"
                for wire in wires
            },
        }
        instance = _instance("yolith_axi_stripe", "stripe", overrides({"AXI_BITS": self.target.axi_bits}), connections)
        return [*map(_wire, wires), "", *instance]

    def _offered(self) -> list[Port]:
        offered = [port for port in ports.CORE_PORTS if port.name != "clk2x" or self.target.dsp_rate == 2]
        if self.target.axi_ports == 2:
            after_first = 1 + max(index for index, port in enumerate(offered) if port.bus == MEMORY_BUSES[0])
            offered[after_first:after_first] = ports.memory_port(MEMORY_BUSES[1])
        return offered

    def _bits(self, port: Port) -> int | None:
        return port.bits(self.target.axi_bits // self.target.axi_ports)

    def _width(self, port: Port) -> int | None:
        return self.widths.get(port.signal) or self._bits(port)

    def _constants_after(self, port: Port) -> dict[Port, str]:
        values = self.constants.get(port.signal, {}) if port.bus in MEMORY_BUSES else {}
        return {Port("output", name, int(value.split("'")[0]), port.bus): value for name, value in values.items()}


@dataclass(frozen=True)
class Embedded:
    """A system that connects the core's ports to blocks of its own, through a wire for each."""

    buses: Mapping[str, str]  # the wires of each bus are named as the block at their other end names them
    connections: Mapping[str, str]  # the ports that get no wire, each with what it is connected to ("" leaves it open)

    def body(self, parameter_list: list[str]) -> list[str]:
        wires = {
            port.name: replace(port, bus=self.buses.get(port.bus, port.bus))
            for port in ports.CORE_PORTS
            if port.name not in self.connections
        }
        connections = {name: wire.name for name, wire in wires.items()} | dict(self.connections)
        return [*map(_wire, wires.values()), "", *_core(parameter_list, connections)]


def overrides(values: Mapping[str, object]) -> list[str]:
    """The lines of a list of named parameters or ports."""
    return _separated([f".{name}({value})" for name, value in values.items()])


def parameter_declarations(defaults: Mapping[str, int]) -> list[str]:
    column = max(map(len, defaults))
    return _separated([f"parameter integer {name:{column}} = {value}" for name, value in defaults.items()])


def _wire(port: Port) -> str:
    return " ".join(filter(None, ("wire", port.range, f"{port.name};")))


def _core(parameter_list: list[str], connections: Mapping[str, str]) -> list[str]:
    in_order = {port.name: connections[port.name] for port in ports.CORE_PORTS}
    return _instance("yolith_core", "core", parameter_list, in_order)


def _instance(module: str, name: str, parameter_list: list[str], connections: Mapping[str, str]) -> list[str]:
    return [
        f"{module} #(",
        *(f"    {line}" for line in parameter_list),
        f") {name} (",
        *(f"    {line}" for line in overrides(connections)),
        ");",
    ]


def _separated(items: list[str]) -> list[str]:
    return [*(f"{item}," for item in items[:-1]), items[-1]]
