`default_nettype none

// Lists segments in the order in which the drain works: by band, then plane, then row. With SIDE = 0 they are the
// segments that the drain writes. With SIDE = 1 they are those that it reads: its tables, and then the residual.
// Throughput: a segment every 2 cycles.
module yolith_output_walker #(
    parameter bit SIDE = 1'b0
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
  typedef enum logic [2:0] {IDLE, TABLES, BAND, PLANE, DECIDE, OFFER, FINISH} state_e;
  state_e state_q;
  logic [27:0] band0_q, band1_q;  // where each target's next band starts, in its first plane
  logic [27:0] plane_address_q, address_q, next_row;
  logic [21:0] plane_pitch_q;
  logic [11:0] band_q, row_pitch_q;
  logic [8:0] rows_left_q, last_word_q;
  logic [7:0] plane_q;
  logic second_q, first_plane_q;  // the plane belongs to target 1; the plane is the first of its target
  logic tail_q, ends_plane_q, ends_target0_q, ends_band_q, has_rows;

  assign has_rows = !SIDE || instr.add_residual;
  assign next_row = address_q + 28'(row_pitch_q);
  assign instr_done = state_q == FINISH;
  assign segment_valid = state_q == OFFER || state_q == TABLES;
  assign segment = {address_q, 22'(last_word_q), !SIDE && ends_plane_q && ends_band_q && tail_q};

  always_ff @(posedge clk) begin
    case (state_q)
      IDLE: begin
        {band0_q, band1_q} <= {instr.target0, instr.target1};
        band_q <= '0;
        if (SIDE) begin
          address_q   <= instr.tables;
          last_word_q <= {1'b0, instr.table_count[1], 7'(yolith_pkg::TABLE_WORDS - 1)};
        end
        if (instr_valid) begin
          if (SIDE && instr.table_count != '0) state_q <= TABLES;
          else state_q <= BAND;
        end
      end
      TABLES: if (segment_ready) state_q <= BAND;
      BAND: begin
        plane_address_q <= SIDE ? band1_q : band0_q;
        {second_q, first_plane_q} <= {SIDE, 1'b1};
        plane_q <= '0;
        tail_q <= band_q == instr.last_band;
        if (has_rows) state_q <= PLANE;
        else state_q <= FINISH;
      end
      PLANE: begin
        address_q <= plane_address_q;
        plane_pitch_q <= second_q ? instr.out_plane_pitch1 : instr.out_plane_pitch0;
        row_pitch_q <= second_q ? instr.out_row_pitch1 : instr.out_row_pitch0;
        last_word_q <= instr.last_column >> instr.fused_pool;
        rows_left_q <= (tail_q ? instr.last_tail_row : instr.last_band_row) >> instr.fused_pool;
        ends_target0_q <= !SIDE && plane_q == instr.last_target0_plane;
        ends_band_q <= plane_q == instr.last_out_plane;
        state_q <= DECIDE;
      end
      DECIDE: begin
        ends_plane_q <= rows_left_q == '0;
        state_q <= OFFER;
      end
      OFFER:
      if (segment_ready) begin
        address_q <= next_row;
        if (first_plane_q && !second_q) band0_q <= next_row;
        if (first_plane_q && second_q) band1_q <= next_row;
        rows_left_q <= rows_left_q - 1'b1;
        state_q <= DECIDE;
        if (ends_plane_q) begin
          plane_address_q <= ends_target0_q ? band1_q : plane_address_q + 28'(plane_pitch_q);
          {second_q, first_plane_q} <= {second_q || ends_target0_q, ends_target0_q};
          plane_q <= plane_q + 1'b1;
          state_q <= PLANE;
          if (ends_band_q) begin
            band_q <= band_q + 1'b1;
            if (tail_q) state_q <= FINISH;
            else state_q <= BAND;
          end
        end
      end
      default: state_q <= IDLE;
    endcase
    if (rst) state_q <= IDLE;
  end
endmodule

`default_nettype wire
