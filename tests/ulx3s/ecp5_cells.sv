`default_nettype none

// Stand-ins for the ECP5 cells round the ULX3S's pins, a cycle at a time.

// Every output is the input, so the harness drives the crystal's pin at the core's rate. It locks after 15 cycles.
module EHXPLLL #(
    parameter int CLKI_DIV = 1, CLKFB_DIV = 1,
    parameter int CLKOP_DIV = 1, CLKOP_CPHASE = 0, CLKOP_FPHASE = 0,
    parameter int CLKOS_DIV = 1, CLKOS_CPHASE = 0, CLKOS_FPHASE = 0,
    parameter int CLKOS2_DIV = 1, CLKOS2_CPHASE = 0, CLKOS2_FPHASE = 0,
    parameter OUTDIVIDER_MUXA = "DIVA", OUTDIVIDER_MUXB = "DIVB", OUTDIVIDER_MUXC = "DIVC", OUTDIVIDER_MUXD = "DIVD",
    parameter FEEDBK_PATH = "CLKOP", CLKOP_ENABLE = "DISABLED", CLKOS_ENABLE = "DISABLED", CLKOS2_ENABLE = "DISABLED"
) (
    input  wire CLKI, CLKFB, RST, STDBY,
    output wire CLKOS, CLKOS2, CLKINTFB, LOCK
);
  logic [3:0] age_q = '0;
  always @(posedge CLKI) if (!LOCK) age_q <= age_q + 1'b1;
  assign LOCK = age_q == '1 && !RST && !STDBY;
  assign CLKOS = CLKI;
  assign CLKOS2 = CLKI;
  assign CLKINTFB = 1'b0;
endmodule

module ODDRX1F (input wire SCLK, RST, D0, D1, output wire Q);
  assign Q = !RST && (SCLK ? D0 : D1);
endmodule

module OFS1P3BX (input wire SCLK, SP, PD, D, output logic Q);
  always_ff @(posedge SCLK) if (SP || PD) Q <= D || PD;
endmodule

module IFS1P3BX (input wire SCLK, SP, PD, D, output logic Q);
  always_ff @(posedge SCLK) if (SP || PD) Q <= D || PD;
endmodule

module BB (input wire I, T, output wire O, inout wire B);
  assign B = T ? 1'bz : I;
  assign O = B;
endmodule

`default_nettype wire
