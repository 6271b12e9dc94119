`default_nettype none

// Makes the design's one clock, and a copy of it that comes a little early, for the SDRAM. nextpnr derives their
// periods from these parameters. CLKOP only closes the feedback loop, so that the phase detector runs at 25 or 12.5 MHz
// whatever the frequency of `clk` is.
//
// Every OUTDIVIDER_MUX is set, because with CLKOP unconnected nextpnr's default is REFCLK, which bypasses the PLL.
module yolith_ecp5_pll #(
    parameter int REFERENCE_DIVISOR = 1,
    parameter int MULTIPLIER        = 18,  // the oscillator runs at 25 MHz / REFERENCE_DIVISOR times this: 400 to 800 MHz
    parameter int DIVISOR           = 5,   // divides the oscillator down to `clk`
    parameter int LEAD              = 10   // how far `early_clk` leads, in eighths of the oscillator's period
) (
    input  wire  clk_25mhz,
    output logic clk,
    output logic early_clk,
    output logic locked      // asynchronous
);
  localparam int LAG = 8 * DIVISOR - LEAD;
  logic feedback;

  (* FREQUENCY_PIN_CLKI = "25", ICP_CURRENT = "6", LPF_RESISTOR = "16", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
      .CLKI_DIV(REFERENCE_DIVISOR), .CLKFB_DIV(1), .FEEDBK_PATH("INT_OP"),
      .OUTDIVIDER_MUXA("DIVA"), .OUTDIVIDER_MUXB("DIVB"), .OUTDIVIDER_MUXC("DIVC"), .OUTDIVIDER_MUXD("DIVD"),
      .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV(MULTIPLIER), .CLKOP_CPHASE(MULTIPLIER - 1), .CLKOP_FPHASE(0),
      .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV(DIVISOR), .CLKOS_CPHASE(DIVISOR - 1), .CLKOS_FPHASE(0),
      .CLKOS2_ENABLE("ENABLED"), .CLKOS2_DIV(DIVISOR), .CLKOS2_CPHASE(DIVISOR - 1 + LAG / 8), .CLKOS2_FPHASE(LAG % 8)
  ) pll (
      .CLKI(clk_25mhz), .CLKFB(feedback), .CLKINTFB(feedback), .RST(1'b0), .STDBY(1'b0),
      .CLKOS(clk), .CLKOS2(early_clk), .LOCK(locked)
  );
endmodule

`default_nettype wire
