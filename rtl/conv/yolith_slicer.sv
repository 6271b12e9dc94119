`default_nettype none

// Picks the array's activations from the row buffer's window, in an engine whose array takes only IN channels of each
// word. For a 3x3 window it takes slice n of each tap. Otherwise the first eight taps hold consecutive channels of one
// pixel, and it takes the n-th run of 8 x IN of them, so that a layer with few channels needs few passes.
// Latency: 1 cycle, or none if IN is 16.
module yolith_slicer #(
    parameter int TAPS     = 9,
    parameter int IN       = 4,
    parameter int ACT_BITS = 8
) (
    input  wire                         clk,
    input  wire                         wide,
    input  wire                         is_window,
    input  wire  [2:0]                  slice,
    input  wire  [128*TAPS-1:0]         window,
    output logic [ACT_BITS*TAPS*IN-1:0] activations
);
  localparam int SLICES = 16 / IN;
  genvar term, n;
  generate
    if (ACT_BITS == 16 && IN > 8) begin : g_check
      $error("a word has only 8 channels of 16 bits");
    end

    if (IN == 16) begin : g_whole
      assign activations = window;
    end else begin : g_sliced
      for (term = 0; term < TAPS * IN; term++) begin : g_term
        localparam bit FOLDS = TAPS == 9 && term < 8 * IN;
        logic [8*SLICES-1:0] bytes;
        logic [16*SLICES/2-1:0] pairs;
        logic [7:0] narrow_value;
        logic [15:0] wide_value;

        for (n = 0; n < SLICES; n++) begin : g_narrow
          localparam int OF_TAP = 16 * (term / IN) + IN * n + term % IN;
          localparam int OF_RUN = FOLDS ? 8 * IN * n + term : OF_TAP;
          assign bytes[8*n+:8] = is_window ? window[8*OF_TAP+:8] : window[8*OF_RUN+:8];
        end
        for (n = 0; n < SLICES / 2; n++) begin : g_wide
          localparam int OF_TAP = 8 * (term / IN) + IN * n + term % IN;
          localparam int OF_RUN = FOLDS ? 8 * IN * n + term : OF_TAP;
          assign pairs[16*n+:16] = is_window ? window[16*OF_TAP+:16] : window[16*OF_RUN+:16];
        end

        assign narrow_value = bytes[8*(32'(slice)%SLICES)+:8];
        assign wide_value = pairs[16*(32'(slice)%(SLICES/2))+:16];
        always_ff @(posedge clk)
          activations[ACT_BITS*term+:ACT_BITS] <= ACT_BITS'(wide ? wide_value : {{8{narrow_value[7]}}, narrow_value});
      end
    end
  endgenerate
endmodule

`default_nettype wire
