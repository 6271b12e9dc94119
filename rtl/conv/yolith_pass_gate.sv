`default_nettype none

// Lets a pass go only when nothing can stall it, so that the pipeline behind needs no back-pressure: its weights are on
// their way to the shadow registers, its band is in the row buffer, and its plane has room for its results and its
// scales. The gate holds one pass while the previous pass runs, and meanwhile reads from the cache that pass's scales,
// if it starts a plane, and then its weights.
// Throughput: a pass takes 3 cycles more than it has beats to read, and at least REVISIT cycles.
module yolith_pass_gate #(
    parameter int SCALE_BEATS = 4,   // the beats that one plane's scales take
    parameter int RESULTS     = 128  // the pixels that the accumulator keeps for the drain
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire                    in_valid,
    output logic                   in_ready,
    input  wire yolith_pkg::pass_t in_pass,
    output logic                   out_valid,
    input  wire                    out_ready,
    output yolith_pkg::pass_t      pass,

    input  wire  cache_available,
    output logic cache_read,
    output logic cache_rewind,
    output logic [7:0] beats_left,  // the beats of weights that the pass reads after this cycle's
    output logic scale_beat,   // the cache's output holds scales
    output logic weight_beat,  // the cache's output holds weights
    output logic first_beat,   // it holds the first beat of a pass's weights

    input  wire  band_loaded,    // the row buffer has one more band
    input  wire  pixel_drained,  // the accumulator has room for one more result
    input  wire  plane_drained,  // the lanes have room for one more plane's scales
    output logic wants_input,    // the pass waits for its band
    output logic wants_output,   // the pass waits for the drain
    output logic holds_pass
);
  localparam int BITS = $clog2(RESULTS) + 1;
  localparam int REST = yolith_pkg::REVISIT - 2;
  typedef enum logic [1:0] {IDLE, SCALES, WEIGHTS, LOADED} state_e;
  state_e state_q;
  logic [BITS-1:0] room_q, claimed_q;
  logic [7:0] beats_left_q;
  logic [REST-1:0] left_q;  // bit n is set if a pass left n + 1 cycles ago
  logic has_band, has_slot, has_room_q, start, leaves, last_beat, weights_read, first_read_q, band_taken_q;

  assign start = state_q == IDLE && holds_pass && (has_slot || !pass.starts_plane);
  assign cache_read = (state_q == SCALES || state_q == WEIGHTS) && cache_available;
  assign weights_read = cache_read && state_q == WEIGHTS;
  assign last_beat = cache_read && beats_left_q == '0;
  assign beats_left = beats_left_q;
  assign leaves = out_valid && out_ready;
  assign in_ready = !holds_pass || leaves;
  assign wants_input = holds_pass && pass.starts_band && !has_band;
  assign wants_output = holds_pass && pass.starts_plane && (state_q == IDLE ? !has_slot : !has_room_q);

  // The credits for a band and for a plane's results are taken a cycle after their pass has left. That is safe, because
  // the next pass cannot leave so soon.
  yolith_credits #(.WIDTH(15)) bands (.clk, .rst, .give(band_loaded), .take(band_taken_q), .available(has_band));
  yolith_credits #(.WIDTH(3), .INITIAL(yolith_pkg::SCALE_SLOTS)) slots (
      .clk, .rst, .give(plane_drained), .take(start && pass.starts_plane), .available(has_slot)
  );
  yolith_delay #(.WIDTH(3), .CYCLES(yolith_pkg::CACHE_LATENCY)) kind_delay (
      .clk, .rst, .in({cache_read && state_q == SCALES, weights_read, weights_read && first_read_q}),
      .out({scale_beat, weight_beat, first_beat})
  );

  always_ff @(posedge clk) begin
    if (in_ready) {holds_pass, pass} <= {in_valid, in_pass};
    left_q <= {left_q[REST-2:0], leaves};
    first_read_q <= state_q == IDLE || (first_read_q && !weights_read);
    band_taken_q <= leaves && pass.starts_band;
    cache_rewind <= leaves && pass.ends_band && pass.hold_weights;
    claimed_q <= leaves && pass.starts_plane ? ~(BITS'(pass.last_pixel)) : '0;  // minus the number of pixels
    room_q <= room_q + claimed_q + BITS'(pixel_drained);
    has_room_q <= room_q > BITS'(pass.last_pixel);
    if (cache_read) beats_left_q <= beats_left_q - 1'b1;
    case (state_q)
      IDLE: begin
        beats_left_q <= pass.starts_plane ? 8'(SCALE_BEATS - 1) : pass.last_beat;
        if (start) begin
          if (pass.starts_plane) state_q <= SCALES;
          else if (pass.tag.pool) state_q <= LOADED;
          else state_q <= WEIGHTS;
        end
      end
      SCALES:
      if (last_beat) begin
        beats_left_q <= pass.last_beat;
        if (pass.tag.pool) state_q <= LOADED;
        else state_q <= WEIGHTS;
      end
      WEIGHTS: if (last_beat) state_q <= LOADED;
      default: begin
        out_valid <= !leaves && left_q == '0 && (has_band || !pass.starts_band) && (has_room_q || !pass.starts_plane);
        if (leaves) state_q <= IDLE;
      end
    endcase
    if (rst) begin
      state_q <= IDLE;
      {holds_pass, out_valid, left_q, band_taken_q, cache_rewind, claimed_q} <= '0;
      room_q <= BITS'(RESULTS);
    end
  end

`ifdef YOLITH_ASSERTIONS
  yolith_assert results_fit (.clk, .rst, .holds(room_q <= BITS'(RESULTS)));
`endif
endmodule

`default_nettype wire
