`default_nettype none

// Lists the segments that an instruction reads: row by row, and within a row every plane of both sources. Reading in
// that order concatenates the sources, and reading a row twice upsamples it vertically.
// Throughput: a segment every 2 cycles.
module yolith_input_walker (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     instr_valid,
    output logic                    instr_done,
    input  wire yolith_isa::instr_t instr,
    output logic                    started,
    output logic                    segment_valid,
    input  wire                     segment_ready,
    output yolith_pkg::segment_t    segment
);
  typedef enum logic [2:0] {IDLE, ROW, DECIDE, OFFER, FINISH} state_e;
  state_e state_q;
  logic [27:0] row0_q, row1_q, address_q;
  logic [21:0] pitch_q;
  logic [11:0] row_q, last_word_q;
  logic [7:0] plane_q;
  logic second_copy_q, ends_source0_q, ends_row_q, ends_instr_q;

  assign started = state_q == IDLE && instr_valid;
  assign instr_done = state_q == FINISH;
  assign segment_valid = state_q == OFFER;
  assign segment = {address_q, 22'(last_word_q), 1'b0};

  always_ff @(posedge clk) begin
    case (state_q)
      IDLE: begin
        row0_q <= instr.source0;
        row1_q <= instr.source1;
        row_q <= 12'(instr.pad_top);
        second_copy_q <= instr.row_phase;
        if (instr_valid) state_q <= ROW;
      end
      ROW: begin
        address_q <= row0_q;
        pitch_q <= instr.plane_pitch0;
        last_word_q <= instr.last_word0;
        plane_q <= '0;
        state_q <= DECIDE;
      end
      DECIDE: begin
        ends_source0_q <= plane_q == instr.last_plane0;
        ends_row_q <= plane_q == instr.last_plane;
        ends_instr_q <= row_q == instr.last_real_row;
        state_q <= OFFER;
      end
      OFFER:
      if (segment_ready) begin
        plane_q   <= plane_q + 1'b1;
        address_q <= ends_source0_q ? row1_q : address_q + 28'(pitch_q);
        if (ends_source0_q) begin
          pitch_q <= instr.plane_pitch1;
          last_word_q <= instr.last_word1;
        end
        state_q <= DECIDE;
        if (ends_row_q) begin
          if (second_copy_q || !instr.upsample0) row0_q <= row0_q + 28'(instr.row_pitch0);
          if (second_copy_q || !instr.upsample1) row1_q <= row1_q + 28'(instr.row_pitch1);
          second_copy_q <= !second_copy_q;
          row_q <= row_q + 1'b1;
          if (ends_instr_q) state_q <= FINISH;
          else state_q <= ROW;
        end
      end
      default: state_q <= IDLE;
    endcase
    if (rst) state_q <= IDLE;
  end
endmodule

`default_nettype wire
