"""Each of the lint's rules fires on its mistake, and not on the corrected form. `make lint` runs them over rtl/."""

import pytest

from scripts import vivado_rules

GOOD = """`default_nettype none
package types;
  typedef struct packed { logic a; logic b; } pair_t;
endpackage

module sample (input wire clk, input wire types::pair_t pair, inout wire pad, output logic out);
  (* shreg_extract = "no" *) logic kept_q;
  (* keep = "true" *) logic plain_q;
  (* keep *) always_ff @(posedge clk) kept_q <= pair.a;
  always_ff @(posedge clk) plain_q <= kept_q;
  yolith_synchronizer crossing (.clk, .in(plain_q), .out);
`ifdef VENDOR
  (* ram_style = "block" *) logic [7:0] memory[4];
`endif
`ifdef YOLITH_ASSERTIONS
  always @(posedge clk) assert (pair.b) else $fatal(1, "%m: broken");
`endif
  genvar i;
  generate for (i = 0; i < 2; i++) begin : g_each if (i) begin : g_odd end end endgenerate
endmodule
`default_nettype wire
"""


def findings(path, text):
    path.write_text(text)
    return vivado_rules.check_file(path) or vivado_rules.check_design("sample", [path])


def test_good_verilog_passes(tmp_path):
    assert findings(tmp_path / "sample.sv", GOOD) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("input wire types::", "input types::", ":6: say `wire`"),
        ("input wire clk", "input logic clk", ":6: say `wire`"),
        ("input wire clk", "input clk", ":6: say `wire`"),
        ("inout wire pad", "inout pad", ":6: say `wire`"),
        ("`default_nettype wire\n", "", "end with `default_nettype wire"),
        ('(* shreg_extract = "no" *) ', "", ":9: Vivado ignores `keep` on a block; declare `kept_q`"),
        ('keep = "true"', "keep", ":8: Vivado needs a value for `keep`"),
        ("  always_ff", "  (* max_fanout = 8 *) always_ff", ":10: Vivado reads `max_fanout` only on a signal"),
        ('ram_style = "block"', "ram_style", ":13: Vivado needs a value for `ram_style`"),
        ("for (i = 0", "for (genvar i = 0", ":19: declare the `genvar` before its loop"),
        ("  genvar i;", "  genvar i; for (i = 0; i < 2; i++) begin : g_bare end", ":18: put this between `generate`"),
        ("  genvar i;", "  genvar i; if (1) begin : g_bare end", ":18: put this between `generate`"),
        ("YOLITH_ASSERTIONS", "VENDOR", ":16: this is for simulation"),
        (".in(plain_q)", ".in(plain_q & kept_q)", ":11: logic before a synchroniser"),
        ("  (* shreg", "  wire early = kept_q;\n  (* shreg", "used before its declaration"),
        ("  yolith_sync", "  always_ff @(posedge clk) plain_q <= 1'b0;\n  yolith_sync", "'plain_q'"),
    ],
)
def test_each_mistake_is_found(tmp_path, old, new, message):
    assert old in GOOD
    found = findings(tmp_path / "sample.sv", GOOD.replace(old, new))
    assert found and all(message in each for each in found), found


@pytest.mark.parametrize(
    "line", ["logic q;", "reg q; always_ff @(posedge clk) q <= 1;", "wire q = '1;", "other one (.clk);"]
)
def test_a_v_file_must_be_plain_verilog(tmp_path, line):
    module = "module sample (input wire clk); {} endmodule"
    assert findings(tmp_path / "sample.v", module.format("reg q; always @(posedge clk) q <= 1;")) == []
    assert findings(tmp_path / "sample.sv", module.format(line)) == []
    assert findings(tmp_path / "sample.v", module.format(line)) != []
