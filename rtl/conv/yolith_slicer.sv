`default_nettype none

// Picks the array's activations from the row buffer's window, in an engine whose array takes only IN channels of each
// word. For a 3x3 window it takes slice n of each tap. Otherwise the first eight taps hold consecutive channels of one
// pixel, and it takes the n-th run of 8 x IN of them, so that a layer with few channels needs few passes.
// An array with more outputs than inputs takes a set of activations for each IN of its outputs. The sets are equal,
// except with `spreads`: each then has the slice that holds its outputs' own channels, so that a depthwise layer makes
// all OUT sums in one pass. `slice` is then that of set 0.
// Latency: 1 cycle, or none if IN is 16.
module yolith_slicer #(
    parameter int TAPS     = 9,
    parameter int IN       = 4,
    parameter int OUT      = 2,
    parameter int ACT_BITS = 8,
    localparam int SETS    = yolith_pkg::activation_sets(IN, OUT)
) (
    input  wire                              clk,
    input  wire                              wide,
    input  wire                              is_window,
    input  wire                              spreads,
    input  wire  [2:0]                       slice,
    input  wire  [128*TAPS-1:0]              window,
    output logic [SETS*ACT_BITS*TAPS*IN-1:0] activations
);
  localparam int SLICES = 16 / IN;
  genvar term, n, index;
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
        logic [15:0] wide_value, common;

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
        assign common = wide ? wide_value : {{8{narrow_value[7]}}, narrow_value};
        always_ff @(posedge clk) activations[ACT_BITS*term+:ACT_BITS] <= ACT_BITS'(common);

        // With 16 bits a set has half as many outputs, so two sets share a slice.
        for (index = 1; index < SETS; index++) begin : g_set
          localparam int PARTS = 16 / OUT;
          logic [8*PARTS-1:0] own_bytes;
          logic [16*PARTS-1:0] own_pairs;
          logic [7:0] own_byte;
          logic [15:0] own;
          for (n = 0; n < PARTS; n++) begin : g_part
            assign own_bytes[8*n+:8] = window[8*(16*(term/IN)+OUT*n+IN*index+term%IN)+:8];
            assign own_pairs[16*n+:16] = window[16*(8*(term/IN)+OUT/2*n+IN*(index/2)+term%IN)+:16];
          end
          assign own_byte = own_bytes[8*(32'(slice)/SETS%PARTS)+:8];
          assign own = wide ? own_pairs[16*(32'(slice)/(SETS/2)%PARTS)+:16] : {{8{own_byte[7]}}, own_byte};
          always_ff @(posedge clk) activations[ACT_BITS*(TAPS*IN*index+term)+:ACT_BITS] <= ACT_BITS'(spreads ? own : common);
        end
      end
    end
  endgenerate
endmodule

`default_nettype wire
