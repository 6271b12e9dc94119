// The weight walker, the cache and the pass gate that empties it, joined as in yolith_engine.
module weight_path #(
    parameter int DEPTH       = 32,
    parameter int SCALE_BEATS = 4,
    parameter int RESULTS     = 16
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     instr_valid,
    output logic                    instr_done,
    input  wire yolith_isa::instr_t instr,
    output logic                    burst_valid,
    input  wire                     burst_ready,
    output yolith_pkg::burst_t      burst,
    input  wire                     beat_valid,
    input  wire  [255:0]            beat,
    input  wire                     in_valid,
    output logic                    in_ready,
    input  wire yolith_pkg::pass_t  in_pass,
    output logic                    out_valid,
    input  wire                     out_ready,
    output logic                    scale_beat,
    output logic                    weight_beat,
    output logic                    first_beat,
    output logic [255:0]            read_data,
    input  wire                     band_loaded,
    input  wire                     pixel_drained,
    input  wire                     plane_drained,
    output logic                    wants_input,
    output logic                    wants_output
);
  yolith_pkg::pass_t pass;
  yolith_pkg::segment_t segment;
  logic segment_valid, segment_ready, cache_available, cache_read, cache_rewind;

  yolith_weight_walker #(.TAPS(1), .IN(16), .OUT(16), .SCALE_BEATS(SCALE_BEATS)) walker (.*);
  yolith_weight_cache #(.DEPTH(DEPTH)) cache (
      .available(cache_available), .read(cache_read), .hold(pass.hold_weights), .rewind(cache_rewind), .*
  );
  yolith_pass_gate #(.SCALE_BEATS(SCALE_BEATS), .RESULTS(RESULTS)) gate (.holds_pass(), .beats_left(), .*);
endmodule
