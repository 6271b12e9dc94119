`default_nettype none

// Lists the segments that make up an instruction's weight stream, once for each time that it is fetched. Weights that
// the compiler wrote are one segment.
// With `map_weights`, the compiler writes only 16 words of zeros and the scales. The weights are then gathered from a
// feature map whose pixels are the output channels. Each pass takes a run of OUT words from each plane under the taps,
// starting with the last tap, and a tap that is not in use gets the zeros.
// Throughput: a run every 2 cycles.
module yolith_weight_walker #(
    parameter int TAPS        = 9,
    parameter int OUT         = 2,
    parameter int SCALE_BEATS = 4,    // the beats that one plane's scales take
    parameter bit MAPS        = 1'b1  // weights may come from a feature map, since the array takes whole words
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     instr_valid,
    output logic                    instr_done,
    input  wire yolith_isa::instr_t instr,
    output logic                    segment_valid,
    input  wire                     segment_ready,
    output yolith_pkg::segment_t    segment
);
  localparam int BITS = yolith_pkg::ADDRESS_BITS - 1;  // weights are never in the local RAM
  typedef enum logic [2:0] {IDLE, LOAD, COMPILED, PART, GROUP, CHOOSE, RUN, FINISH} state_e;
  state_e state_q;
  logic [BITS-1:0] compiled_q, part_q, group_q, tap_q, run_q, pitch;
  logic [11:0] loads_q;
  logic [7:0] edge_taps;
  logic [2:0] tap_index_q;
  logic last_group, last_part, last_plane, ends_group_q, ends_part_q, ends_plane_q, taken, gathers;

  assign pitch = BITS'({instr.weight_pitch, 4'd0});
  assign edge_taps = instr.edge_taps;
  assign gathers = MAPS && state_q == RUN;
  assign taken = gathers && segment_ready;
  assign instr_done = state_q == FINISH;
  assign segment_valid = state_q == COMPILED || gathers;
  assign segment = gathers ? {1'b0, run_q, 22'(OUT - 1), 1'b0} : {1'b0, compiled_q, instr.last_weight_word, 1'b0};

  yolith_loop #(.WIDTH(8)) groups (.clk, .rst, .step(taken && ends_group_q), .last_index(instr.last_group), .index(), .last(last_group));
  yolith_loop #(.WIDTH(3)) parts (.clk, .rst, .step(taken && ends_part_q), .last_index(3'(16 / OUT - 1)), .index(), .last(last_part));
  yolith_loop #(.WIDTH(8)) planes (.clk, .rst, .step(taken && ends_plane_q), .last_index(instr.last_out_plane), .index(), .last(last_plane));

  always_ff @(posedge clk) begin
    case (state_q)
      IDLE: begin
        loads_q <= '0;
        if (instr_valid) state_q <= LOAD;
      end
      LOAD: begin
        {compiled_q, part_q} <= {instr.weights[BITS-1:0] + BITS'({MAPS && instr.map_weights, 4'd0}), instr.weight_map};
        loads_q <= loads_q + 1'b1;
        if (loads_q == instr.weight_loads) state_q <= FINISH;
        else state_q <= COMPILED;
      end
      COMPILED:
      if (segment_ready) begin
        if (MAPS && instr.map_weights) begin
          compiled_q <= compiled_q + BITS'(2 * SCALE_BEATS);
          state_q <= PART;
        end else begin
          state_q <= LOAD;
        end
      end
      PART: begin
        group_q <= part_q;
        state_q <= GROUP;
      end
      GROUP: begin
        tap_q <= group_q;
        tap_index_q <= TAPS == 1 ? '0 : 3'(instr.last_pass_beat >> $clog2(OUT / 2));
        group_q <= group_q + (TAPS == 1 ? pitch : pitch << 3);
        state_q <= CHOOSE;
      end
      CHOOSE: begin
        run_q <= last_group && !edge_taps[tap_index_q] ? instr.weights[BITS-1:0] : tap_q;
        tap_q <= tap_q - pitch;
        tap_index_q <= tap_index_q - 1'b1;
        ends_group_q <= tap_index_q == '0;
        ends_part_q <= tap_index_q == '0 && last_group;
        ends_plane_q <= tap_index_q == '0 && last_group && last_part;
        state_q <= RUN;
      end
      RUN:
      if (segment_ready) begin
        if (ends_part_q) part_q <= part_q + BITS'(OUT);
        if (ends_plane_q && last_plane) state_q <= LOAD;
        else if (ends_plane_q) state_q <= COMPILED;
        else if (ends_part_q) state_q <= PART;
        else if (ends_group_q) state_q <= GROUP;
        else state_q <= CHOOSE;
      end
      default: state_q <= IDLE;
    endcase
    if (rst) state_q <= IDLE;
  end
endmodule

`default_nettype wire
