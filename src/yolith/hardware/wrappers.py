"""Writes the Verilog that a module needs in order to hold `yolith_core`: parameters, ports, wires and the instance.

A wrapper states only how it differs from the core, so a port that is added to `ports.CORE_PORTS` reaches all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from yolith.hardware import ports
from yolith.hardware.ports import Port


@dataclass(frozen=True)
class Exposed:
    """A module that offers the core's ports as its own, in Verilog-2005."""

    axi_bits: int
    # The core's ports that the module's own logic handles, each with what it is connected to ("" leaves it open).
    connections: Mapping[str, str] = field(default_factory=dict)
    # The module's name for each of the core's ports that it renames, or None for one that it does not offer.
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    # The memory port's signals whose width differs. A wider one is padded with zeros, and a narrower one is cut.
    widths: Mapping[str, int] = field(default_factory=dict)
    # Constant outputs that the memory port gains, as sized literals, under the signal that they follow.
    constants: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    own_ports: tuple[Port, ...] = ()  # these follow the core's

    def port_list(self) -> list[str]:
        listed = []
        for port in ports.CORE_PORTS:
            if port.name not in self.renamed:
                listed.append(replace(port, width=self._width(port)))
            elif name := self.renamed[port.name]:
                listed.append(Port(port.direction, name, port.bits(self.axi_bits)))
            listed += self._constants_after(port)
        return ports.declarations([*listed, *self.own_ports])

    def body(self, parameters: Mapping[str, object]) -> list[str]:
        lines, connections = [], {}
        for port in ports.CORE_PORTS:
            lines += [f"assign {each.name} = {value};" for each, value in self._constants_after(port).items()]
            connection, inner, outer = port.name, port.bits(self.axi_bits) or 1, self._width(port) or 1
            if outer > inner:
                connection = f"{port.name}[{inner - 1}:0]"
                if port.direction == "output":
                    lines.append(f"assign {port.name}[{outer - 1}:{inner}] = {outer - inner}'d0;")
            elif outer < inner:
                lines.append(f"wire [{inner - outer - 1}:0] unused_{port.name};")
                connection = f"{{unused_{port.name}, {port.name}}}"
            connections[port.name] = self.connections.get(port.name, connection)
        return [*lines, "", *_instance(overrides(parameters), connections)]

    def _width(self, port: Port) -> int | None:
        return self.widths.get(port.signal) or port.bits(self.axi_bits)

    def _constants_after(self, port: Port) -> dict[Port, str]:
        values = self.constants.get(port.signal, {}) if port.bus.startswith("m_axi") else {}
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
        return [
            *(" ".join(filter(None, ("wire", wire.range, f"{wire.name};"))) for wire in wires.values()),
            "",
            *_instance(parameter_list, {port.name: connections[port.name] for port in ports.CORE_PORTS}),
        ]


def overrides(values: Mapping[str, object]) -> list[str]:
    """The lines of a list of named parameters or ports."""
    return _separated([f".{name}({value})" for name, value in values.items()])


def parameter_declarations(defaults: Mapping[str, int]) -> list[str]:
    column = max(map(len, defaults))
    return _separated([f"parameter integer {name:{column}} = {value}" for name, value in defaults.items()])


def _instance(parameter_list: list[str], connections: Mapping[str, str]) -> list[str]:
    return [
        "yolith_core #(",
        *(f"    {line}" for line in parameter_list),
        ") core (",
        *(f"    {line}" for line in overrides(connections)),
        ");",
    ]


def _separated(items: list[str]) -> list[str]:
    return [*(f"{item}," for item in items[:-1]), items[-1]]
