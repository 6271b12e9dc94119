"""Whatever the scripts and constraints name must be in the Verilog, and must agree with the back ends."""

import re
import shutil
import subprocess
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from scripts import vivado
from yolith.hardware.registers import ADDRESS_BITS
from yolith.hardware.sources import RTL
from yolith.hardware.targets import TARGETS
from yolith.runtime import xdma, zynq

WITH_BLOCKS = ["z7100", "tiny", "z7020", "kv260"]
# What an interface port becomes at the top level, apart from the pins that its IP places.
INTERFACE_PINS = {"pcie_ref": ["pcie_ref_clk_p[0]", "pcie_ref_clk_n[0]"]}
KRIA_CLOCKS = {
    "arm/M_AXI_HPM0_FPD": "arm/maxihpm0_fpd_aclk",
    **{f"arm/S_AXI_HP{n}_FPD": f"arm/saxihp{n}_fpd_aclk" for n in (0, 2)},
}
FIRST_KRIA_INTERRUPT = 89
FIRST_FABRIC_INTERRUPT = 29  # of the Zynq's shared interrupts, as a device tree counts them


def build(flow, target):
    assert flow.run(target, *(["--mig-prj", flow.mig] if vivado.DESIGNS[target].name == "pcie" else [])) == 0
    return flow.recordings()


def sources(flow, step):
    return [flow.folder / path for (path,) in step.notes("file") if not path.endswith(".xdc")]


def module(flow, step, name):
    """Its text, from among the files that this step was given."""
    (text,) = re.findall(rf"(?ms)^module {name}\b.*?^endmodule", "".join(map(Path.read_text, sources(flow, step))))
    return re.sub(r"//.*", "", text)


def ports(text):
    """Each one's direction, and its top bit if it is a vector."""
    found = re.findall(r"\b(input|output|inout) +(?:wire|logic|reg) +(?:\[(.+?):0\] *)?(\w+)", text)
    return {name: (direction, top) for direction, top, name in found}


def parameters(text):
    return dict(re.findall(r"parameter +\w+ +(\w+) *= *(\d+)", text))


def name_of(item):
    return item.partition(":")[2]


def nets(design):
    return [[name_of(end) for end in call[""]] for call in design.calls("connect_bd_net")]


def test_every_xilinx_target_has_a_design_that_fits_it():
    xilinx = {name: each for name, each in TARGETS.items() if each.family in vivado.STAND_INS}
    needed = {name: (each.family, each.axi_bits // each.axi_ports, each.axi_ports) for name, each in xilinx.items()}
    assert {name: (each.family, each.port_bits, each.ports) for name, each in vivado.DESIGNS.items()} == needed


@pytest.mark.parametrize("target", vivado.DESIGNS)
def test_the_core_is_built_with_the_target_s_parameters_and_clock(flow, target):
    assert flow.run(target, "--step", "core") == 0
    step, expected = flow.recordings()["core"], TARGETS[target]
    (synthesis,), clocks = step.calls("synth_design"), step.calls("create_clock")
    core = module(flow, step, *synthesis["-top"])
    assert synthesis["-generic"] == [f"{name}={value}" for name, value in expected.parameters.items()]
    assert parameters(core).keys() == expected.parameters.keys()
    periods = {name_of(*clock[""]): float(*clock["-period"]) for clock in clocks}
    wanted = [("clk", 1000 / expected.clock_mhz), ("clk2x", 500 / expected.clock_mhz)][: expected.dsp_rate]
    assert periods == pytest.approx(dict(wanted)) and periods.keys() <= ports(core).keys()


def test_every_port_of_the_core_is_timed_out_of_context(flow):
    assert flow.run("z7100", "--step", "core", "--clock-mhz", 200) == 0
    step, inputs = flow.recordings()["core"], "ports:DIRECTION == IN && NAME !~ clk*"
    for command, ports in (("set_input_delay", inputs), ("set_output_delay", "ports:outputs")):
        assert step.calls(command) == [{"-clock": ["core_clk"], "": ["2.0", ports]}]
    bounds = [(call["-from"], call["-to"], call[""]) for call in step.calls("set_max_delay")]
    assert bounds == [([inputs], [], ["5.0"]), (["clocks:core_clk"], ["ports:outputs"], ["5.0"])]


@pytest.mark.parametrize("target", ["z7100", "z7020", "k325t"])
def test_a_top_s_defaults_are_its_target_s_and_all_reach_the_core(target):
    text = (RTL / f"board/{vivado.DESIGNS[target].top}.v").read_text()
    expected = TARGETS[target].parameters
    assert {name: int(parameters(text).get(name, -1)) for name in expected} == expected
    assert [name for name in expected if f".{name}({name})" not in text] == []


@pytest.mark.parametrize("target", ["z7100", "z7020", "k325t", "kv260"])
def test_the_gathered_verilog_elaborates_on_xilinx_s_primitives(flow, target):
    steps = build(flow, target)
    step = steps.get("ip", steps["bitstream"])
    library = Path(shutil.which("yosys")).parents[1] / "share/yosys/xilinx"
    command = [
        "verilator",
        "--json-only",
        "--Mdir",
        flow.folder,
        "-Wno-lint",
        "-Wno-style",
        "-Wno-fatal",
        "--bbox-unsup",
        "--no-timing",
    ]
    command += ["--top-module", step.properties["fileset:"]["top"], *sources(flow, step)]
    missing = subprocess.run(command, capture_output=True, text=True).stderr
    assert f"Cannot find file containing module: 'DSP48E{2 if target == 'kv260' else 1}'" in missing
    command += ["-v", library / "cells_sim.v", "-v", library / "cells_xtra.v"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("target", WITH_BLOCKS)
def test_the_packaged_core_is_the_one_that_the_design_uses(flow, target):
    steps = build(flow, target)
    package, design = steps["ip"], steps["bitstream"]
    (library,), core = package.calls("ipx::package_project"), package.properties["core:"]
    (cell,) = (call for call in design.calls("create_bd_cell") if call[""] == ["core"])
    assert cell["-vlnv"] == [":".join([*library["-vendor"], *library["-library"], core["name"], core["version"]])]
    assert design.properties["project:"]["ip_repo_paths"].strip("{}") == library["-root_dir"][0]
    top = module(flow, package, package.properties["fileset:"]["top"])
    given = dict(re.findall(r"\.(\w+)\((\d+)\)", top))
    given |= {name.removeprefix("CONFIG."): value for name, value in design.properties["bd_cells:core"].items()}
    assert given == {name: str(value) for name, value in TARGETS[target].parameters.items()}
    assert len(design.properties["bd_cells:core"]) == len(parameters(top))
    wizard, mhz = design.properties["bd_cells:clocks"], TARGETS[target].clock_mhz
    made = {
        f"clocks/{wizard[f'CONFIG.CLK_OUT{n}_PORT']}": int(wizard[f"CONFIG.CLKOUT{n}_REQUESTED_OUT_FREQ"])
        for n in range(1, TARGETS[target].dsp_rate + 1)
    }
    rates = {end: made[net[0]] for net in nets(design) for end in net if end.startswith("core/clk")}
    assert rates == dict([("core/clk", mhz), ("core/clk2x", 2 * mhz)][: TARGETS[target].dsp_rate])
    assert ("CONFIG.CLKOUT2_MATCHED_ROUTING" in wizard) == (target == "kv260")

    pins = ports(top)
    widths = [int(top_bit) + 1 for name, (_, top_bit) in pins.items() if name.endswith("_axi_wdata")]
    assert (len(widths), sum(widths)) == (TARGETS[target].axi_ports, TARGETS[target].axi_bits)
    assert package.properties["bus_parameter:POLARITY"]["value"] == ("ACTIVE_HIGH" if "rst" in pins else "ACTIVE_LOW")
    for call in package.calls("ipx::associate_bus_interfaces"):
        assert {*call["-clock"], *call["-reset"], *(f"{bus}_awvalid" for bus in call["-busif"])} <= pins.keys()
    protocol = package.properties["bus_parameter:PROTOCOL"]["value"]
    assert (pins["m_axi_awlen"][1], "m_axi_wid" in pins) == {"AXI3": ("3", True), "AXI4": ("7", False)}[protocol]
    assert int(pins["s_axil_awaddr"][1]) + 1 == ADDRESS_BITS


@pytest.mark.parametrize("target", WITH_BLOCKS)
def test_every_input_has_one_driver_and_every_bus_two_ends(flow, target):
    steps = build(flow, target)
    design = steps["bitstream"]
    pins = ports(module(flow, steps["ip"], vivado.DESIGNS[target].top))
    core = {f"core/{name}": direction for name, (direction, _) in pins.items() if "_axi" not in name}
    outer = {call[""][0]: {"I": "output", "O": "input"}[call["-dir"][0]] for call in design.calls("create_bd_port")}
    direction = dict(design.notes("direction")) | core | outer
    for driver, *loads in nets(design):
        assert direction[driver] == "output" and {direction[load] for load in loads} == {"input"}, driver

    needed = {
        *core,
        *outer,
        "core/s_axil",
        *(f"core/{name.removesuffix('_wdata')}" for name in pins if name.endswith("_axi_wdata")),
        *(call[""][0] for call in design.calls("create_bd_intf_port")),
    }
    for cell, *members in design.notes("needs"):
        config = design.properties[f"bd_cells:{cell}"]
        absent = {f"aclk{n}" for n in range(int(config.get("CONFIG.NUM_CLKS", 9)), 9)}
        absent |= {f"S0{n}_AXI" for n in range(int(config.get("CONFIG.NUM_SI", 9)), 9)}
        needed |= {f"{cell}/{member}" for member in members if member not in absent}
    ends = [end for net in nets(design) for end in net if direction[end] == "input"]
    ends += {net[0] for net in nets(design)} & needed
    ends += [name_of(end) for call in design.calls("connect_bd_intf_net") for end in call[""]]
    assert Counter(ends) == Counter(needed)


@pytest.mark.parametrize("target", WITH_BLOCKS)
def test_a_bus_changes_clock_only_inside_an_interconnect(flow, target):
    design = build(flow, target)["bitstream"]
    driver = {end: net[0] for net in nets(design) for end in net}

    def clocks(interface):
        cell = interface.partition("/")[0]
        names = {"core": "core/clk", "xdma": "xdma/axi_aclk", "dram": "dram/ui_clk", "arm": f"{interface}_ACLK"}
        names |= {"arm": KRIA_CLOCKS[interface]} if interface in KRIA_CLOCKS else {}
        return {driver[pin] for pin in driver if fnmatchcase(pin, names.get(cell, f"{cell}/aclk*"))}

    buses = [call[""] for call in design.calls("connect_bd_intf_net") if call[""][0].startswith("bd_intf_pins")]
    assert len(buses) >= 3 and all(clocks(name_of(master)) & clocks(name_of(slave)) for master, slave in buses)
    resets = {"core/resetn": "core_reset/peripheral_aresetn", "core/rst": "core_reset/peripheral_reset"}
    assert [driver[pin] == source for pin, source in resets.items() if pin in driver] == [True]
    assert driver["core_reset/slowest_sync_clk"] == driver["core/clk"]
    assert driver.get("core/host_clk", "xdma/axi_aclk") == "xdma/axi_aclk"


@pytest.mark.parametrize("target", ["z7100", "z7020", "k325t", "kv260"])
def test_constraints_name_what_exists_and_place_every_port(flow, target):
    steps = build(flow, target)
    design = steps["bitstream"]
    if "ip" in steps:
        verilog = module(flow, steps["ip"], r"yolith_synchronizer") if target == "z7100" else ""
        bits = [call[""][0] for call in design.calls("create_bd_port")]
        bits += [pin for call in design.calls("create_bd_intf_port") for pin in INTERFACE_PINS.get(call[""][0], [])]
        clocks = {value for name, value in design.properties["bd_cells:clocks"].items() if "CLK_OUT" in name}
    else:
        top = module(flow, design, design.properties["fileset:"]["top"])
        verilog, clocks = top + module(flow, design, "yolith_synchronizer"), set()
        bits = [
            f"{name}[{i}]" if high else name
            for name, (_, high) in ports(top).items()
            for i in range(int(high or 0) + 1)
        ]
        assert design.properties["fileset:"]["generic"] == f"CLOCK_MHZ={TARGETS[target].clock_mhz}"
        assert "CLOCK_MHZ" in parameters(top)

    for pattern in (name for call in design.calls("get_ports") for name in call[""][0].split()):
        assert any(fnmatchcase(bit, pattern.replace("[", "[[]")) for bit in bits), pattern
    placed = {bit: design.properties[f"ports:{bit}"] for bit in bits}
    assert len({each["PACKAGE_PIN"] for each in placed.values()}) == len(bits)
    assert all("IOSTANDARD" in each for bit, each in placed.items() if not bit.startswith("pcie_ref"))

    clocks |= {call["-name"][0] for kind in ("create_clock", "create_generated_clock") for call in design.calls(kind)}
    used = [call[""][0] for call in design.calls("get_clocks")] + [
        c["-clock"][0] for c in design.calls("set_input_delay")
    ]
    assert [name for name in used if sum(fnmatchcase(clock, name) for clock in clocks) != 1] == []

    for call in design.calls("get_pins"):
        if call["-filter"]:
            register = re.fullmatch(r"NAME =~ \*/(\w+)_reg/D", call["-filter"][0])[1]
            assert re.search(rf'ASYNC_REG = "TRUE" \*\) logic {register}\b', verilog)
        else:
            instance, pin = call[""][0].split("/")
            assert re.search(rf"\b{instance} \([^;]*\.{pin}\(", verilog)


def windows(design):
    calls = design.calls("assign_bd_address")
    return {name_of(*c["-target_address_space"]): (name_of(*c[""]), *c["-offset"], *c["-range"]) for c in calls}


def span(start, size):
    return range(int(start, 0), int(start, 0) + int(size, 0))


def test_the_card_s_addresses_are_the_xdma_back_end_s(flow):
    design = build(flow, "z7100")["bitstream"]
    assert {space: (segment, span(*rest)) for space, (segment, *rest) in windows(design).items()} == {
        "xdma/M_AXI_LITE": ("core/s_axil", range(1 << ADDRESS_BITS)),
        "xdma/M_AXI": ("dram/memmap/memaddr", xdma.MEMORY),
        "core/m_axi": ("dram/memmap/memaddr", xdma.MEMORY),
    }
    config = {name.removeprefix("CONFIG."): value for name, value in design.properties["bd_cells:xdma"].items()}
    assert (config["axilite_master_scale"], int(config["axilite_master_size"]) << 20) == (
        "Megabytes",
        1 << ADDRESS_BITS,
    )
    assert int(config["pciebar2axibar_axil_master"], 0) == 0


def test_the_zynq_s_design_device_tree_and_back_end_agree(flow):
    design = build(flow, "z7020")["bitstream"]
    tree = (vivado.ROOT / "vivado/pynq_z2.dtso").read_text()
    segment, *window = windows(design)["arm/Data"]
    node = re.search(rf"\t{zynq.UIO_NAME}@(\w+) {{[^}}]*reg = <(\w+) (\w+)>[^}}]*ts = <0 (\d+) 4>[^}}]*", tree)
    assert segment == "core/s_axil" and int(node[1], 16) == zynq.REGISTERS
    assert span(*window) == span(node[2], node[3]) == range(zynq.REGISTERS, zynq.REGISTERS + (1 << ADDRESS_BITS))
    assert ["core/irq", f"interrupts/In{int(node[4]) - FIRST_FABRIC_INTERRUPT}"] in nets(design)
    reference_mhz = design.properties["bd_cells:arm"]["CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ"]
    assert f"assigned-clock-rates = <{reference_mhz}000000>" in node[0]  # Linux sets it only if a driver takes the node
    assert f'device-name = "{zynq.BUFFER_NAME}"' in tree
    assert f'KERNEL=="{zynq.BUFFER_NAME}"' in (vivado.ROOT / "vivado/60-yolith.rules").read_text()


def test_the_kria_s_overlay_resets_the_fabric_from_the_afi_node_once_the_clock_is_set():
    nodes = dict(re.findall(r'compatible = "(.+?)";([^}]*)', (vivado.ROOT / "vivado/kv260.dtso").read_text()))
    assert list(nodes)[:3] == ["xlnx,fclk", "xlnx,afi-fpga", "generic-uio"]
    assert "resets = <&zynqmp_reset 116>" in nodes["xlnx,afi-fpga"]


def test_the_kria_s_design_device_tree_and_back_end_agree(flow):
    design = build(flow, "kv260")["bitstream"]
    tree = (vivado.ROOT / "vivado/kv260.dtso").read_text()
    config = {name.removeprefix("CONFIG.PSU__"): value for name, value in design.properties["bd_cells:arm"].items()}
    segment, *window = windows(design)["arm/Data"]
    node = re.search(rf"\t{zynq.UIO_NAME}@(\w+) {{[^}}]*reg = <0x0 (\w+) 0x0 (\w+)>[^}}]*ts = <0 (\d+) 4>", tree)
    assert segment == "core/s_axil" and int(node[1], 16) == zynq.KRIA_REGISTERS
    assert span(*window) == span(node[2], node[3]) == span(hex(zynq.KRIA_REGISTERS), hex(1 << ADDRESS_BITS))
    assert ["core/irq", "arm/pl_ps_irq0"] in nets(design) and int(node[4]) == FIRST_KRIA_INTERRUPT
    hertz = int(re.search(r"assigned-clock-rates = <(\d+)>", tree)[1])
    assert hertz == pytest.approx(1e6 * int(config["CRL_APB__PL0_REF_CTRL__FREQMHZ"]), rel=1e-4)

    afi = {int(key): int(value, 0) for key, value in re.findall(r"<(\d+) (\w+)>", re.search("config-afi.*", tree)[0])}
    for gp in 2, 4:
        assert 128 >> afi[2 * gp] == 128 >> afi[2 * gp + 1] == int(config[f"SAXIGP{gp}__DATA_WIDTH"]) == 128
    assert 32 << (afi[14] >> 8 & 3) == int(config["MAXIGP0__DATA_WIDTH"])
    assert {span(*windows(design)[f"core/{bus}"][1:]) for bus in ("m_axi", "m1_axi")} == {range(2**31)}
    assert f'device-name = "{zynq.BUFFER_NAME}"' in tree and "dma-mask = <32>" in tree
    assert design.calls("write_bitstream")[0]["-bin_file"]
