`default_nettype none

// For each of two lanes, applies any activation function, as a table of 256 linear pieces, adds the scaled residual,
// and rounds once. Latency: ACTIVATE_LATENCY cycles.
//   base, slope = table[(level >> 8) + 128]
//   out = saturate8(((base << 8) + slope * (level & 255) + residual * residual_multiplier) >> 16)
// When `wide`, lane 0's last step is saturate16(... >> 11), and its result takes both bytes of `out`.
// It holds four tables. Each word of a table has two entries. An entry is a 32-bit base, of which 20 bits are used, and
// then a 32-bit slope, of which 16 are. The result means nothing if a table is written in the cycle of its `levels`.
module yolith_activate #(
    parameter int DSP_RATE = 1
) (
    input  wire          clk,
    input  wire          clk2x,
    input  wire          rst,
    input  wire          wide,
    input  wire          table_write,
    input  wire  [8:0]   table_address,
    input  wire  [127:0] table_word,
    input  wire  [1:0]   table_slot,
    input  wire  [31:0]  levels,     // lane 0's, and above it lane 1's
    input  wire  [15:0]  residuals,  // a byte for each lane, or when `wide` one value for lane 0
    input  wire  [23:0]  residual_multiplier,
    output logic [15:0]  out
);
  localparam int AT_ENTRY = yolith_pkg::RAM_LATENCY;
  logic [71:0] entries;
  logic [95:0] totals;
  logic [47:0] total0, total1;
  logic [39:0] bases;
  logic [23:0] multiplier;
  logic [15:0] fractions, addend0;
  logic [7:0] addend1;

  yolith_twin_ram #(.WIDTH(36), .DEPTH(1024)) tables (
      .clk, .write(table_write), .write_address(table_address),
      .write_data({table_word[111:96], table_word[83:64], table_word[47:32], table_word[19:0]}),
      .read_addresses({table_slot, !levels[31], levels[30:24], table_slot, !levels[15], levels[14:8]}), .read_data(entries)
  );
  yolith_delay #(.WIDTH(16), .CYCLES(AT_ENTRY)) fraction_delay (.clk, .rst(1'b0), .in({levels[23:16], levels[7:0]}), .out(fractions));
  yolith_delay #(.WIDTH(40), .CYCLES(yolith_pkg::DSP_LATENCY - yolith_pkg::DSP_ADDEND_LATENCY)) base_delay (
      .clk, .rst(1'b0), .in({entries[55:36], entries[19:0]}), .out(bases)
  );
  yolith_delay #(.WIDTH(48), .CYCLES(AT_ENTRY + 1)) residual_delay (
      .clk, .rst(1'b0), .in({residuals[15:8], wide ? residuals[15:8] : {8{residuals[7]}}, residuals[7:0], residual_multiplier}),
      .out({addend1, addend0, multiplier})
  );

  // Term 0 interpolates, and term 1 adds the residual.
  yolith_multiply_add #(.TERMS(2), .DSP_RATE(DSP_RATE)) multiply (
      .clk, .clk2x, .rst,
      .a({{2{1'b0, multiplier}}, {9{entries[71]}}, entries[71:56], {9{entries[35]}}, entries[35:20]}),
      .b({{10{addend1[7]}}, addend1, {2{addend0[15]}}, addend0, 10'd0, fractions[15:8], 10'd0, fractions[7:0]}),
      .c({{20{bases[39]}}, bases[39:20], 8'd0, {20{bases[19]}}, bases[19:0], 8'd0}), .p(totals)
  );
  assign {total1, total0} = totals;

  function automatic logic [7:0] saturate8(input logic [16:0] value);
    saturate8 = value[16:7] == {10{value[16]}} ? value[7:0] : {value[16], {7{!value[16]}}};
  endfunction

  always_ff @(posedge clk) begin
    if (wide) out <= total0[40:26] == {15{total0[40]}} ? total0[26:11] : {total0[40], {15{!total0[40]}}};
    else out <= {saturate8(total1[32:16]), saturate8(total0[32:16])};
  end
endmodule

`default_nettype wire
