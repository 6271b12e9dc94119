"""Finds Verilog that the open tools take, and that Vivado or Quartus refuses or reads differently.

- An `input` or `inout` says `wire`, even a struct, and a file sets `default_nettype` back to `wire`. Else Vivado gives
  Synth 8-6735, here or in AMD's IP that is read after it.
- An attribute that Vivado reads stands on a signal, with a value, or it may be ignored.
- A block with Yosys's `keep` assigns only signals that tell Vivado the same, or it makes a shift register of them.
- Assertions lie inside `ifdef YOLITH_ASSERTIONS`, and a `.v` file is Verilog-2005.
- No logic stands at a synchroniser's port, where a glitch could cross.
- A generate loop or condition lies between `generate` and `endgenerate`, and a loop's `genvar` is declared before
  it. Quartus Lite and Standard refuse the shorter forms.
- Each top elaborates in slang, which refuses a name used before it is declared, or a variable with two drivers.

Each function returns its findings as lines of text, and none if all is well.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from pyslang import Bag, DiagnosticEngine, Diags, LanguageVersion, SourceManager, analysis, ast, parsing
from pyslang.syntax import SyntaxKind, SyntaxNode, SyntaxTree

ASSERTIONS = "YOLITH_ASSERTIONS"
STAYS_A_FLIP_FLOP = {"shreg_extract", "keep", "dont_touch"}
SIGNAL_ATTRIBUTES = STAYS_A_FLIP_FLOP | {"async_reg", "iob", "max_fanout", "ram_style", "rom_style", "srl_style"}
SIMULATION_ONLY = {"$fatal", "$past", "$stable", "$rose", "$fell", "$display", "$finish"}

_SIGNALS = (SyntaxKind.DataDeclaration, SyntaxKind.NetDeclaration, SyntaxKind.ImplicitAnsiPort)
_BLOCKS = (SyntaxKind.AlwaysBlock, SyntaxKind.AlwaysFFBlock)
_TWO_DRIVERS = (Diags.MultipleAlwaysAssigns, Diags.MultipleContAssigns, Diags.MixedVarAssigns)
_NAMES = (SyntaxKind.IdentifierName, SyntaxKind.IdentifierSelectName)

type Node = Any  # pyslang has a class for each kind, and no stubs
type Findings = Iterator[tuple[Node, str]]


def check_file(path: Path) -> list[str]:
    """Checks a file under every combination of the macros that it tests, except YOLITH_ASSERTIONS."""
    text = path.read_text(encoding="utf-8")
    macros = sorted(set(re.findall(r"`(?:ifdef|ifndef|elsif)\s+(\w+)", text)) - {ASSERTIONS})
    rules = [_net_types, _attributes, _kept_blocks, _assertions, _synchronizers, _generate_regions]
    if path.suffix == ".v":
        rules.append(_plain_verilog)
    found: list[str] = []
    for defines in (chosen for count in range(len(macros) + 1) for chosen in combinations(macros, count)):
        manager = SourceManager()
        tree = _parse(path, defines, manager)
        found += _errors(tree.diagnostics, manager)
        for rule in rules:
            for node, message in rule(tree.root):
                found.append(f"{path}:{manager.getLineNumber(node.sourceRange.start)}: {message}")
    if re.findall(r"(?m)^\s*`default_nettype\s+(\w+)", text)[-1:] not in ([], ["wire"]):
        found.append(f"{path}: end with `default_nettype wire, or Vivado refuses the IP that it reads next")
    return list(dict.fromkeys(found))


def check_design(
    top: str, sources: Sequence[Path], parameters: Mapping[str, int] | None = None, defines: Sequence[str] = ()
) -> list[str]:
    """Elaborates a design strictly by the standard. A vendor's primitives need not be among the sources."""
    manager, options = SourceManager(), ast.CompilationOptions()
    options.topModules = {top}
    options.paramOverrides = [f"{name}={value}" for name, value in (parameters or {}).items()]
    options.flags = ast.CompilationFlags.IgnoreUnknownModules
    compilation = ast.Compilation(Bag([options]))
    for path in sources:
        compilation.addSyntaxTree(_parse(path, defines, manager))
    if found := _errors(compilation.getAllDiagnostics(), manager):
        return found
    compilation.freeze()
    drivers = analysis.AnalysisManager()
    drivers.analyze(compilation)
    return _errors(drivers.getDiagnostics(), manager)


def _parse(path: Path, defines: Sequence[str], manager: SourceManager) -> SyntaxTree:
    options = parsing.PreprocessorOptions()
    options.predefines = list(defines)
    if path.suffix == ".v":
        options.languageVersion = LanguageVersion.v1364_2005
    return SyntaxTree.fromFile(str(path), manager, Bag([options]))


def _errors(diagnostics: Iterable[Any], manager: SourceManager) -> list[str]:
    engine = DiagnosticEngine(manager)
    return [
        f"{manager.getFileName(each.location)}:{manager.getLineNumber(each.location)}: {engine.formatMessage(each)}"
        for each in diagnostics
        if each.isError() or each.code in _TWO_DRIVERS
    ]


def _within(root: Node, *kinds: SyntaxKind) -> list[Node]:
    found: list[Node] = []
    root.visit(lambda node: found.append(node) if isinstance(node, SyntaxNode) and node.kind in kinds else None)
    return found


def _attributes_of(node: Node) -> set[str]:
    specs = (spec for each in node.attributes for spec in _within(each, SyntaxKind.AttributeSpec))
    return {spec.name.valueText.lower() for spec in specs}


def _net_types(root: Node) -> Findings:
    for header in _within(root, SyntaxKind.VariablePortHeader):
        if header.direction.valueText in ("input", "inout") and not header.varKeyword.valueText:
            yield header, "say `wire`: Vivado refuses a port with no net type (Synth 8-6735)"


def _attributes(root: Node) -> Findings:
    for spec in _within(root, SyntaxKind.AttributeSpec):
        name, owner = spec.name.valueText.lower(), spec.parent.parent
        if name not in SIGNAL_ATTRIBUTES or (name == "keep" and owner.kind in _BLOCKS):
            continue
        if owner.kind not in _SIGNALS and name != "dont_touch":
            yield spec, f"Vivado reads `{name}` only on a signal"
        elif spec.value is None:
            yield spec, f"Vivado needs a value for `{name}`"


def _kept_blocks(root: Node) -> Findings:
    """Yosys takes `keep` on a block to mean its flip-flops. Vivado has to be told on each signal."""
    told = {
        declarator.name.valueText
        for declaration in _within(root, *_SIGNALS)
        if _attributes_of(declaration) & STAYS_A_FLIP_FLOP
        for declarator in _within(declaration, SyntaxKind.Declarator)
    }
    for block in _within(root, *_BLOCKS):
        if "keep" in _attributes_of(block):
            for assignment in _within(block, SyntaxKind.NonblockingAssignmentExpression):
                for name in _within(assignment.left, *_NAMES):
                    if name.parent.kind != SyntaxKind.BitSelect and name.identifier.valueText not in told:
                        advice = f'declare `{name.identifier.valueText}` with (* shreg_extract = "no" *)'
                        yield block, f"Vivado ignores `keep` on a block; {advice}"


def _assertions(root: Node) -> Findings:
    statements = (SyntaxKind.ImmediateAssertStatement, SyntaxKind.AssertPropertyStatement)
    calls = [each for each in _within(root, SyntaxKind.SystemName) if str(each).strip() in SIMULATION_ONLY]
    for node in (*_within(root, *statements), *calls):
        yield node, f"this is for simulation; put it inside `ifdef {ASSERTIONS}"


def _plain_verilog(root: Node) -> Findings:
    """The parser has refused SystemVerilog's keywords. These are its forms that need none."""
    forms = _within(
        root,
        SyntaxKind.UnbasedUnsizedLiteralExpression,
        SyntaxKind.CastExpression,
        SyntaxKind.PostincrementExpression,
        SyntaxKind.WildcardPortConnection,
    )
    for node in forms + [
        each for each in _within(root, SyntaxKind.NamedPortConnection) if not each.openParen.valueText
    ]:
        yield node, f"`{str(node).strip()}` is SystemVerilog, and Vivado reads a .v file as Verilog-2005"


def _generate_regions(root: Node) -> Findings:
    for node in _within(root, SyntaxKind.LoopGenerate, SyntaxKind.IfGenerate, SyntaxKind.CaseGenerate):
        if node.parent.kind == SyntaxKind.ModuleDeclaration:
            yield node, "put this between `generate` and `endgenerate`, or Quartus Lite and Standard refuse it"
        if node.kind == SyntaxKind.LoopGenerate and node.genvar.valueText:
            yield node, "declare the `genvar` before its loop, or Quartus Lite and Standard refuse it"


def _synchronizers(root: Node) -> Findings:
    for instance in _within(root, SyntaxKind.HierarchyInstantiation):
        if instance.type.valueText == "yolith_synchronizer":
            for port in _within(instance, SyntaxKind.NamedPortConnection):
                if port.name.valueText == "in" and port.expr and port.expr.expr.expr.kind not in _NAMES:
                    yield port, "logic before a synchroniser can glitch; register it first"
