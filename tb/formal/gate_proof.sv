// yolith_pass_gate lets no pass go without its band, all its weights, and room for its results and its scales.
// Assumes that the drain gives back no more than was taken, and that no count overflows its bits.
module gate_proof #(
    parameter int SCALE_BEATS = 4,
    parameter int RESULTS     = 16
) (
    input wire                    clk,
    input wire                    rst,
    input wire                    in_valid,
    input wire yolith_pkg::pass_t in_pass,
    input wire                    out_ready,
    input wire                    cache_available,
    input wire                    band_loaded,
    input wire                    pixel_drained,
    input wire                    plane_drained
);
  localparam int BITS = $clog2(RESULTS) + 1;
  localparam logic [1:0] IDLE = 2'd0, SCALES = 2'd1, WEIGHTS = 2'd2, LOADED = 2'd3;  // the gate's states
  yolith_pkg::pass_t pass;
  logic out_valid, cache_read, holds_pass;

  yolith_pass_gate #(.SCALE_BEATS(SCALE_BEATS), .RESULTS(RESULTS)) dut (
      .in_ready(), .cache_rewind(), .beats_left(), .scale_beat(), .weight_beat(), .first_beat(), .wants_input(), .wants_output(), .*
  );

  logic [14:0] bands_q;    // bands that are in the row buffer, and not yet begun
  logic [10:0] results_q;  // results that are promised, and not yet drained
  logic [8:0] beats_q;     // beats that have been read for this pass
  logic [2:0] planes_q;    // planes whose scales are in the lanes, or on their way
  logic live_q = 1'b0;
  wire leaves = out_valid && out_ready;
  wire [10:0] pixels = pass.starts_plane ? 11'(pass.last_pixel) + 1'b1 : '0;
  wire [8:0] scales = pass.starts_plane ? 9'(SCALE_BEATS) : '0;
  wire [8:0] beats = scales + (pass.tag.pool ? '0 : 9'(pass.last_beat) + 1'b1);
  wire begins_scales = cache_read && pass.starts_plane && beats_q == '0;

  always_ff @(posedge clk) begin
    live_q <= 1'b1;
    bands_q <= bands_q + 15'(band_loaded) - 15'(leaves && pass.starts_band);
    results_q <= results_q + (leaves ? pixels : '0) - 11'(pixel_drained);
    beats_q <= leaves ? '0 : beats_q + 9'(cache_read);
    planes_q <= planes_q + 3'(begins_scales) - 3'(plane_drained);
    if (rst) {bands_q, results_q, beats_q, planes_q} <= '0;
  end

  always_comb begin
    assume (live_q || rst);
    assume (!in_valid || 32'(in_pass.last_pixel) <= RESULTS);
    assume (!pixel_drained || results_q != '0);
    assume (!plane_drained || planes_q != '0);
    assume (!band_loaded || bands_q < 15'h7ffe);
    if (live_q) begin
      has_its_band : assert (!(out_valid && pass.starts_band) || bands_q != '0);
      has_its_weights : assert ((!out_valid || beats_q == beats) && (!cache_read || cache_available));
      has_room_for_results : assert (32'(results_q) + 32'(out_valid ? pixels : '0) <= RESULTS);
      has_room_for_scales : assert (32'(planes_q) <= yolith_pkg::SCALE_SLOTS);

      // These invariants make the properties above provable by induction.
      pass_is_held : assert ((holds_pass || dut.state_q == IDLE) && (!out_valid || dut.state_q == LOADED));
      pass_fits : assert (!holds_pass || 32'(pass.last_pixel) <= RESULTS);
      bands_agree : assert (16'(dut.bands.count_q) == 16'(bands_q) + 16'(dut.band_taken_q) && dut.has_band == (dut.bands.count_q != '0));
      slots_agree : assert (32'(dut.slots.count_q) + 32'(planes_q) + 32'(dut.state_q == SCALES && beats_q == '0) == yolith_pkg::SCALE_SLOTS);
      slot_agrees : assert (dut.has_slot == (dut.slots.count_q != '0));
      room_agrees : assert (BITS'(dut.room_q + dut.claimed_q + BITS'(results_q)) == BITS'(RESULTS));
      case (dut.state_q)
        IDLE: nothing_read : assert (beats_q == '0);
        SCALES: scales_agree : assert (pass.starts_plane && 10'(beats_q) + 10'(dut.beats_left_q) + 1'b1 == 10'(scales));
        WEIGHTS: weights_agree : assert (!pass.tag.pool && beats_q >= scales && 10'(beats_q) + 10'(dut.beats_left_q) + 1'b1 == 10'(beats));
        default: all_read : assert (beats_q == beats);
      endcase

      a_band_starts : cover (leaves && pass.starts_band && pass.starts_plane && !pass.tag.pool);
      waits_for_its_band : cover (dut.state_q == LOADED && pass.starts_band && bands_q == '0);
      results_are_full : cover (32'(results_q) == RESULTS);
    end
  end
endmodule
