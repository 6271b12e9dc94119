`default_nettype none

// Walks an instruction's loops, outermost first: band, output plane, part of the plane, input group, kernel row,
// kernel column, slice of the word. Each turn is a pass. Throughput: a pass every 5 cycles.
module yolith_sequencer #(
    parameter int IN  = 4,
    parameter int OUT = 2
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     wide,
    input  wire                     instr_valid,
    output logic                    instr_done,
    input  wire yolith_isa::instr_t instr,
    output logic                    pass_valid,
    input  wire                     pass_ready,
    output yolith_pkg::pass_t       pass
);
  typedef enum logic [2:0] {IDLE, ADD, ADD_AGAIN, DESCRIBE, OFFER, STEP, FINISH} state_e;
  state_e state_q;

  // A loop steps when all those inside it end: ends_q[n] says that the n innermost do.
  logic [7:0] ends_q;
  logic [6:0] last, step;
  logic [3:0] kernel_column;
  logic [2:0] slice, part, own_slice;
  logic pool;

  assign pool = instr.opcode == yolith_isa::OP_MAX_POOL;
  assign own_slice = 3'((32'(part) << $clog2(OUT)) >> wide >> $clog2(IN));  // the one that holds this part's channels
  assign step = state_q == STEP ? ends_q[6:0] : '0;

  yolith_loop #(.WIDTH(3)) slices (.clk, .rst, .step(step[0]), .last_index(instr.last_slice), .index(slice), .last(last[0]));
  yolith_loop #(.WIDTH(4)) kernel_columns (
      .clk, .rst, .step(step[1]), .last_index(instr.last_kernel_column), .index(kernel_column), .last(last[1])
  );
  yolith_loop #(.WIDTH(4)) kernel_rows (.clk, .rst, .step(step[2]), .last_index(instr.last_kernel_row), .index(), .last(last[2]));
  yolith_loop #(.WIDTH(8)) groups (.clk, .rst, .step(step[3]), .last_index(instr.last_group), .index(), .last(last[3]));
  yolith_loop #(.WIDTH(3)) parts (
      .clk, .rst, .step(step[4]), .last_index(pool ? 3'd0 : 3'(16 / OUT - 1)), .index(part), .last(last[4])
  );
  yolith_loop #(.WIDTH(8)) planes (.clk, .rst, .step(step[5]), .last_index(instr.last_out_plane), .index(), .last(last[5]));
  yolith_loop #(.WIDTH(12)) bands (.clk, .rst, .step(step[6]), .last_index(instr.last_band), .index(), .last(last[6]));

  // Ring addresses run on from one instruction to the next.
  logic [15:0] instr_base_q, band_base_q, next_band_q, next_instr_q, carried_line_q;
  logic [15:0] plane_offset_q, group_offset_q, row_offset_q, outer_q, inner_q;
  logic [6:0] last_q;
  logic [2:0] phase_sum;
  logic [1:0] phase_q;
  logic first_q, starts_plane_q, starts_band_q, starts_instr_q;

  assign phase_sum = 3'(phase_q) + 3'(instr.band_phase);
  assign pass_valid = state_q == OFFER;
  assign instr_done = state_q == FINISH;

  always_ff @(posedge clk) begin
    case (state_q)
      IDLE: begin
        band_base_q <= instr_base_q;
        phase_q <= '0;
        {plane_offset_q, group_offset_q, row_offset_q} <= '0;
        {first_q, starts_plane_q, starts_band_q, starts_instr_q} <= '1;
        if (instr_valid) state_q <= ADD;
      end
      ADD: begin
        last_q <= last;
        outer_q <= band_base_q + plane_offset_q;
        inner_q <= group_offset_q + row_offset_q;
        next_band_q <= band_base_q + instr.band_words;
        next_instr_q <= instr_base_q + instr.ring_words;
        carried_line_q <= phase_sum >= 3'd3 ? instr.line_words : '0;
        state_q <= ADD_AGAIN;
      end
      ADD_AGAIN: begin
        for (int n = 0; n < 8; n++) ends_q[n] <= (last_q | 7'(7'h7f << n)) == 7'h7f;
        inner_q <= inner_q + 16'(kernel_column);
        next_band_q <= next_band_q + carried_line_q;
        state_q <= DESCRIBE;
      end
      DESCRIBE: begin
        pass.tag <= {pool, first_q, ends_q[4], ends_q[5], part};
        pass.address <= outer_q + inner_q;
        pass.row_phase <= phase_q;
        pass.row_words <= instr.stride2 && !instr.window ? instr.line_words << 1 : instr.line_words;
        pass.last_column <= instr.last_column;
        pass.last_row <= last_q[6] ? instr.last_tail_row : instr.last_band_row;
        pass.last_pixel <= last_q[6] ? instr.last_tail_pixel : instr.last_band_pixel;
        pass.window <= instr.window;
        pass.stride2 <= instr.stride2;
        pass.taps <= (last_q[1] ? {3{instr.edge_columns}} : 9'h1ff) & {instr.window, last_q[3] ? instr.edge_taps : 8'hff}
            & (last_q[2] ? {{3{instr.edge_rows[2]}}, {3{instr.edge_rows[1]}}, {3{instr.edge_rows[0]}}} : 9'h1ff);
        pass.slice <= instr.diagonal ? own_slice | slice : slice;
        pass.last_beat <= instr.last_pass_beat;
        pass.starts_plane <= starts_plane_q;
        pass.starts_band <= starts_band_q;
        pass.starts_instr <= starts_instr_q;
        pass.ends_band <= ends_q[6];
        pass.ends_instr <= ends_q[7];
        pass.hold_weights <= instr.resident && (instr.keep || !last_q[6]);
        pass.release_to <= last_q[6] ? next_instr_q : next_band_q;
        state_q <= OFFER;
      end
      OFFER: if (pass_ready) state_q <= STEP;
      STEP: begin
        {starts_instr_q, starts_band_q, starts_plane_q, first_q} <= ends_q[7:4];
        if (ends_q[2]) row_offset_q <= ends_q[3] ? '0 : row_offset_q + instr.line_words;
        if (ends_q[3]) group_offset_q <= ends_q[4] ? '0 : group_offset_q + instr.group_words;
        if (ends_q[5] && instr.diagonal) plane_offset_q <= ends_q[6] ? '0 : plane_offset_q + instr.group_words;
        if (ends_q[6]) begin
          band_base_q <= next_band_q;
          phase_q <= phase_sum >= 3'd3 ? 2'(phase_sum - 3'd3) : 2'(phase_sum);
        end
        if (ends_q[7]) state_q <= FINISH;
        else state_q <= ADD;
      end
      default: begin
        instr_base_q <= next_instr_q;
        state_q <= IDLE;
      end
    endcase
    if (rst) begin
      state_q <= IDLE;
      instr_base_q <= '0;
    end
  end
endmodule

`default_nettype wire
