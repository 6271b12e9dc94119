`default_nettype none

// Makes a ring word from a word of memory: as it is for a map; for the picture, one RGBX pixel or (Focus) one row of
// a 2x2 block, repeated across the word and moved from 0..255 to -128..127. Latency: 1 cycle.
module yolith_focus (
    input  wire          clk,
    input  wire  [1:0]   input_format,
    input  wire  [1:0]   phase,  // counts the ring words made from this one
    input  wire          pad,
    input  wire  [7:0]   pad_value,
    input  wire  [127:0] in,
    output logic [127:0] out
);
  logic pixels;
  logic [63:0] pair, chosen;

  assign pixels = input_format == yolith_isa::FORMAT_PIXELS;
  assign pair = (pixels ? phase[1] : phase[0]) ? in[127:64] : in[63:0];
  assign chosen = pixels ? {2{phase[0] ? pair[63:32] : pair[31:0]}} : pair;

  always_ff @(posedge clk) begin
    if (pad) out <= {16{pad_value}};
    else if (input_format == yolith_isa::FORMAT_MAP) out <= in;
    else out <= {2{chosen}} ^ {16{8'h80}};
  end
endmodule

`default_nettype wire
