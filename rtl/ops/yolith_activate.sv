`default_nettype none

// Applies any activation function, as a table of 256 linear pieces, adds the scaled residual, and rounds once. It uses
// two DSPs. Latency: ACTIVATE_LATENCY cycles.
//   base, slope = table[(level >> 8) + 128]
//   out = saturate8(((base << 8) + slope * (level & 255) + residual * residual_multiplier) >> 16)
// When `wide`, the last step is saturate16(... >> 11).
// It holds four tables. Each word of a table has two entries. An entry is a 32-bit base, of which 20 bits are used, and
// then a 32-bit slope, of which 16 are.
module yolith_activate (
    input  wire          clk,
    input  wire          wide,
    input  wire          table_write,
    input  wire  [8:0]   table_address,
    input  wire  [127:0] table_word,
    input  wire  [1:0]   table_slot,
    input  wire  [15:0]  level,
    input  wire  [15:0]  residual,
    input  wire  [23:0]  residual_multiplier,
    output logic [15:0]  out
);
  localparam int AT_ENTRY = yolith_pkg::RAM_LATENCY;  // the second DSP, on the cascade, runs a cycle behind the first
  logic [71:0] entries;
  logic [47:0] interpolated, total;
  logic [23:0] multiplier;
  logic [19:0] base, late_base;
  logic [15:0] slope, addend;
  logic [7:0] fraction;
  logic odd;

  yolith_ram #(.WIDTH(72), .DEPTH(512)) tables (
      .clk, .write(table_write), .write_address(table_address),
      .write_data({table_word[111:96], table_word[83:64], table_word[47:32], table_word[19:0]}),
      .read_address({table_slot, !level[15], level[14:9]}), .read_data(entries)
  );
  yolith_delay #(.WIDTH(9), .CYCLES(AT_ENTRY)) fraction_delay (.clk, .rst(1'b0), .in(level[8:0]), .out({odd, fraction}));
  assign {slope, base} = odd ? entries[71:36] : entries[35:0];

  yolith_delay #(.WIDTH(20), .CYCLES(yolith_pkg::DSP_LATENCY - yolith_pkg::DSP_ADDEND_LATENCY)) base_delay (
      .clk, .rst(1'b0), .in(base), .out(late_base)
  );
  yolith_dsp interpolate (
      .clk, .load(1'b1), .a({{9{slope[15]}}, slope}), .d(25'd0), .b({10'd0, fraction}),
      .c({{20{late_base[19]}}, late_base, 8'd0}), .cascade_in(48'd0), .p(), .cascade_out(interpolated)
  );

  yolith_delay #(.WIDTH(40), .CYCLES(AT_ENTRY + 1)) residual_delay (
      .clk, .rst(1'b0), .in({residual, residual_multiplier}), .out({addend, multiplier})
  );
  yolith_dsp #(.CASCADE(1'b1)) add_residual (
      .clk, .load(1'b1), .a({1'b0, multiplier}), .d(25'd0), .b({{2{addend[15]}}, addend}), .c(48'd0),
      .cascade_in(interpolated), .p(total), .cascade_out()
  );

  always_ff @(posedge clk) begin
    if (wide) out <= total[40:26] == {15{total[40]}} ? total[26:11] : {total[40], {15{!total[40]}}};
    else out <= {8'd0, total[32:23] == {10{total[32]}} ? total[23:16] : {total[32], {7{!total[32]}}}};
  end
endmodule

`default_nettype wire
