`default_nettype none

// Drives an SDRAM's pins on an ECP5, and initialises the chip: a pause of 200 us, PRECHARGE, eight REFRESH commands and
// LOAD MODE REGISTER. Once `ready` is high, the pins carry the controller's commands.
// Latency from a READ to its `read_data`: CAS_LATENCY + 2 cycles.
//
// nextpnr does not time pins, so each has its register in its I/O cell, where routing cannot move its timing.
// The chip's clock is `early_clk`: it takes a command just before our next edge, and its data meets the edge after.
module yolith_sdram_pins #(
    parameter int CLOCK_HZ    = 90_000_000,
    parameter int CAS_LATENCY = 2
) (
    input  wire         clk,
    input  wire         early_clk,
    input  wire         rst,
    output logic        ready,
    input  wire  [2:0]  command_n,   // RAS, CAS and WE
    input  wire  [1:0]  bank,
    input  wire  [12:0] address,
    input  wire         write,       // drives `write_data`
    input  wire  [15:0] write_data,
    input  wire  [1:0]  write_mask,  // bytes to leave as they are
    output logic [15:0] read_data,

    output logic        sdram_clk,
    output logic        sdram_cke,
    output logic        sdram_csn,
    output logic        sdram_rasn,
    output logic        sdram_casn,
    output logic        sdram_wen,
    output logic [1:0]  sdram_ba,
    output logic [12:0] sdram_a,
    output logic [1:0]  sdram_dqm,
    inout  wire  [15:0] sdram_d
);
  // Active high, so that the zeros that flip-flops hold at power-up are a NOP.
  localparam logic [2:0] NOP = 3'b000, PRECHARGE = 3'b101, REFRESH = 3'b110, LOAD_MODE = 3'b111;
  localparam logic [12:0] ALL_BANKS = 13'h400, MODE = 13'(CAS_LATENCY << 4);  // bursts of one word
  localparam int REFRESHES = 8;
  localparam int STEP_BITS = 5;  // a step is 32 cycles, which outlasts any command
  localparam int PAUSE = (CLOCK_HZ / 5000 >> STEP_BITS) + 1, STEPS = PAUSE + REFRESHES + 2;

  logic [$clog2(STEPS+1)-1:0] step_q;
  logic [STEP_BITS-1:0] cycle_q;
  logic [12:0] own_address_q;
  logic [2:0] own_command_q;

  always_ff @(posedge clk) begin
    if (!ready) {step_q, cycle_q} <= {step_q, cycle_q} + 1'b1;
    if (32'(step_q) == STEPS) ready <= 1'b1;
    own_address_q <= 32'(step_q) == PAUSE ? ALL_BANKS : MODE;
    if (cycle_q != '0 || 32'(step_q) < PAUSE || 32'(step_q) == STEPS) own_command_q <= NOP;
    else own_command_q <= 32'(step_q) == PAUSE ? PRECHARGE : 32'(step_q) == STEPS - 1 ? LOAD_MODE : REFRESH;
    if (rst) {step_q, cycle_q, ready} <= '0;
  end

  // In reset the chip is deselected, whatever the other registers hold.
  logic [20:0] next, outputs;
  assign next = ready ? {rst, command_n, bank, address, write ? write_mask : 2'b00}
                      : {rst, ~own_command_q, 2'd0, own_address_q, 2'b11};
  assign {sdram_csn, sdram_rasn, sdram_casn, sdram_wen, sdram_ba, sdram_a, sdram_dqm} = outputs;
  assign sdram_cke = 1'b1;

  ODDRX1F clock (.SCLK(early_clk), .RST(1'b0), .D0(1'b1), .D1(1'b0), .Q(sdram_clk));

  genvar i;
  generate
    for (i = 0; i < 21; i++) begin : g_command
      OFS1P3BX out (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(next[i]), .Q(outputs[i]));
    end

    for (i = 0; i < 16; i++) begin : g_data
      logic to_pad, from_pad, floating;
      OFS1P3BX out (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(write_data[i]), .Q(to_pad));
      OFS1P3BX off (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(rst || !ready || !write), .Q(floating));
      IFS1P3BX in (.SCLK(clk), .SP(1'b1), .PD(1'b0), .D(from_pad), .Q(read_data[i]));
      BB pad (.B(sdram_d[i]), .I(to_pad), .T(floating), .O(from_pad));
    end
  endgenerate
endmodule

`default_nettype wire
