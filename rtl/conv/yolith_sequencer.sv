`default_nettype none

// Walks an instruction's seven nested loops, and describes each iteration of the innermost as a pass.
// docs/architecture.md has a figure of the loops.
// Throughput: a pass every 5 cycles, one in each state from ADD to STEP.
//
// A pass's first pixel lies in the row buffer at
//   band_base + plane_offset (diagonal layers only) + group_offset + row_offset + kernel_column,
// which takes three cycles to add up, so that none has more than one adder.
module yolith_sequencer #(
    parameter int IN        = 4,  // the array's input channels for each tap
    parameter int OUT       = 2,  // and its output channels
    parameter int LOW_BEATS = 0   // the further beats that a pass gathers from a map if the array's weights are split
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     wide,  // activations have 16 bits
    input  wire                     instr_valid,
    output logic                    instr_done,
    input  wire yolith_isa::instr_t instr,
    output logic                    pass_valid,
    input  wire                     pass_ready,
    output yolith_pkg::pass_t       pass
);
  // The loops, innermost first. INSTR stands for the whole instruction, which encloses them.
  localparam int SLICE = 0;          // slices of a word's 16 channels, where the array takes fewer
  localparam int KERNEL_COLUMN = 1;  // steps across a kernel that is larger than the taps
  localparam int KERNEL_ROW = 2;
  localparam int GROUP = 3;          // groups of the input planes that the taps hold at once
  localparam int PART = 4;           // parts of an output plane's 16 channels, where the array makes fewer
  localparam int PLANE = 5;
  localparam int BAND = 6;
  localparam int INSTR = 7;

  typedef enum logic [2:0] {IDLE, ADD, ADD_AGAIN, DESCRIBE, OFFER, STEP, FINISH} state_e;
  state_e state_q;

  logic [BAND:0] last, last_q;   // the loop is in its last iteration
  logic [INSTR:0] ends_q;        // this pass ends an iteration of the loop, since all inner loops are in their last
  logic [INSTR:PART] starts_q;   // this pass starts an iteration of the loop
  logic [BAND:0] step;
  logic [3:0] kernel_column;
  logic [2:0] slice, part, own_slice, last_part;
  logic pool;

  assign pool = instr.opcode == yolith_isa::OP_MAX_POOL;
  assign own_slice = 3'((32'(part) << $clog2(OUT)) >> wide >> $clog2(IN));  // the slice that holds this part's channels
  assign last_part = 3'(16 / OUT - 1) - (last[PLANE] ? instr.skipped_pairs >> $clog2(OUT / 2) : 3'd0);
  assign step = state_q == STEP ? ends_q[BAND:0] : '0;

  yolith_loop #(.WIDTH(3)) slices (
      .clk, .rst, .step(step[SLICE]), .last_index(instr.last_slice), .index(slice), .last(last[SLICE])
  );
  yolith_loop #(.WIDTH(4)) kernel_columns (
      .clk, .rst, .step(step[KERNEL_COLUMN]), .last_index(instr.last_kernel_column), .index(kernel_column), .last(last[KERNEL_COLUMN])
  );
  yolith_loop #(.WIDTH(4)) kernel_rows (
      .clk, .rst, .step(step[KERNEL_ROW]), .last_index(instr.last_kernel_row), .index(), .last(last[KERNEL_ROW])
  );
  yolith_loop #(.WIDTH(8)) groups (.clk, .rst, .step(step[GROUP]), .last_index(instr.last_group), .index(), .last(last[GROUP]));
  yolith_loop #(.WIDTH(3)) parts (
      .clk, .rst, .step(step[PART]), .last_index(pool ? 3'd0 : last_part), .index(part), .last(last[PART])
  );
  yolith_loop #(.WIDTH(8)) planes (.clk, .rst, .step(step[PLANE]), .last_index(instr.last_out_plane), .index(), .last(last[PLANE]));
  yolith_loop #(.WIDTH(12)) bands (.clk, .rst, .step(step[BAND]), .last_index(instr.last_band), .index(), .last(last[BAND]));

  // Row buffer addresses run on from one instruction to the next. In the window layout a line is three rows, so a band
  // starts at row `phase_q` of its line, and moves on by one more line whenever the phases add up to three.
  logic [yolith_pkg::ROW_POINTER_BITS-1:0] instr_base_q, band_base_q, next_band_q, next_instr_q, carried_line_q;
  logic [yolith_pkg::ROW_POINTER_BITS-1:0] plane_offset_q, group_offset_q, row_offset_q, outer_q, inner_q;
  logic [2:0] phase_sum;
  logic [1:0] phase_q;

  // The last step of a kernel, or the last group of planes, may not fill the taps.
  logic [8:0] column_taps, row_taps, group_taps;
  assign column_taps = last_q[KERNEL_COLUMN] ? {3{instr.edge_columns}} : '1;
  assign row_taps = last_q[KERNEL_ROW] ? {{3{instr.edge_rows[2]}}, {3{instr.edge_rows[1]}}, {3{instr.edge_rows[0]}}} : '1;
  assign group_taps = {instr.window, last_q[GROUP] ? instr.edge_taps : 8'hff};

  assign phase_sum = 3'(phase_q) + 3'(instr.band_phase);
  assign pass_valid = state_q == OFFER;
  assign instr_done = state_q == FINISH;

  always_ff @(posedge clk) begin
    case (state_q)
      IDLE: begin
        band_base_q <= instr_base_q;
        phase_q <= '0;
        {plane_offset_q, group_offset_q, row_offset_q} <= '0;
        starts_q <= '1;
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
        for (int level = 0; level <= INSTR; level++) ends_q[level] <= (last_q | INSTR'({INSTR{1'b1}} << level)) == '1;
        inner_q <= inner_q + 16'(kernel_column);
        next_band_q <= next_band_q + carried_line_q;
        state_q <= DESCRIBE;
      end
      DESCRIBE: begin
        pass.tag.pool <= pool;
        pass.tag.first <= starts_q[PART];
        pass.tag.last <= ends_q[PART];
        pass.tag.completes <= ends_q[PLANE];
        pass.tag.part <= part;
        pass.address <= outer_q + inner_q;
        pass.row_phase <= phase_q;
        pass.row_words <= instr.stride2 && !instr.window ? instr.line_words << 1 : instr.line_words;
        pass.last_column <= instr.last_column;
        pass.last_row <= last_q[BAND] ? instr.last_tail_row : instr.last_band_row;
        pass.last_pixel <= last_q[BAND] ? instr.last_tail_pixel : instr.last_band_pixel;
        pass.window <= instr.window;
        pass.stride2 <= instr.stride2;
        pass.taps <= column_taps & row_taps & group_taps;
        pass.slice <= instr.diagonal && !instr.map_weights ? own_slice | slice : slice;
        pass.spreads <= instr.diagonal && !instr.map_weights;
        pass.last_beat <= 8'(instr.last_pass_beat) + (instr.map_weights ? 8'(LOW_BEATS) : '0);
        pass.gathers <= instr.map_weights;
        pass.starts_plane <= starts_q[PLANE];
        pass.starts_band <= starts_q[BAND];
        pass.starts_instr <= starts_q[INSTR];
        pass.ends_band <= ends_q[BAND];
        pass.ends_instr <= ends_q[INSTR];
        pass.hold_weights <= instr.resident && (instr.keep || !last_q[BAND]);
        pass.release_to <= last_q[BAND] ? next_instr_q : next_band_q;
        state_q <= OFFER;
      end
      OFFER: if (pass_ready) state_q <= STEP;
      STEP: begin
        // An offset moves on with its own loop, and returns to zero with the loop outside it.
        starts_q <= ends_q[INSTR:PART];
        if (ends_q[KERNEL_ROW]) row_offset_q <= ends_q[GROUP] ? '0 : row_offset_q + instr.line_words;
        if (ends_q[GROUP]) group_offset_q <= ends_q[PART] ? '0 : group_offset_q + instr.group_words;
        if (ends_q[PLANE] && instr.diagonal) plane_offset_q <= ends_q[BAND] ? '0 : plane_offset_q + instr.group_words;
        if (ends_q[BAND]) begin
          band_base_q <= next_band_q;
          phase_q <= phase_sum >= 3'd3 ? 2'(phase_sum - 3'd3) : 2'(phase_sum);
        end
        if (ends_q[INSTR]) state_q <= FINISH;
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
