`default_nettype none

// Makes a word for the row buffer from a word of memory. A feature map's word passes unchanged. From the input picture
// it takes one RGBX pixel or, for YOLOv5's Focus layer, one row of a 2x2 block. It repeats that across the word, and
// moves the values from 0..255 to -128..127. There is no Focus in the `wide` mode.
// Latency: 1 cycle.
module yolith_focus (
    input  wire          clk,
    input  wire          wide,
    input  wire  [1:0]   input_format,
    input  wire  [1:0]   phase,  // which of the words that are made from `in` this one is
    input  wire          pad,
    input  wire  [63:0]  padding,  // both halves of a word of padding
    input  wire  [127:0] in,
    output logic [127:0] out
);
  logic pixels;
  logic [63:0] pair, chosen, widened;

  assign pixels = input_format == yolith_isa::FORMAT_PIXELS;
  assign pair = (pixels ? phase[1] : phase[0]) ? in[127:64] : in[63:0];
  assign chosen = (pixels ? {2{phase[0] ? pair[63:32] : pair[31:0]}} : pair) ^ {8{8'h80}};
  genvar c;
  generate
    for (c = 0; c < 4; c++) begin : g_channel
      assign widened[16*c+:16] = {{8{chosen[8*c+7]}}, chosen[8*c+:8]};
    end
  endgenerate

  always_ff @(posedge clk) begin
    if (pad) out <= {2{padding}};
    else if (input_format == yolith_isa::FORMAT_MAP) out <= in;
    else out <= {2{wide ? widened : chosen}};
  end
endmodule

`default_nettype wire
