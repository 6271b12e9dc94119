// yolith_row_buffer_writer writes only within the line that it is on, and only once that line is clear of every word
// that has not been released. So it overwrites nothing that a pass is still to read.
// Assumes an instruction whose columns fit its groups, and whose groups fit its line; and that `released` moves only
// forward, and not past that line's end.
module row_buffer_proof #(
    parameter int TAPS  = 9,
    parameter int DEPTH = 16,
    localparam int SIDE = TAPS == 9 ? 3 : 1,
    localparam int BITS = $clog2(DEPTH)
) (
    input wire                     clk,
    input wire                     rst,
    input wire                     instr_valid,
    input wire yolith_isa::instr_t offered,
    input wire                     word_valid,
    input wire [BITS+1:0]          released
);
  localparam logic [2:0] IDLE = 3'd0, AWAIT_ROOM = 3'd3, WRITE = 3'd4;  // three of the writer's states
  yolith_isa::instr_t instr, instr_q;
  logic [BITS*SIDE-1:0] write_addresses;
  logic [TAPS-1:0] write_banks;

  yolith_row_buffer_writer #(.TAPS(TAPS), .DEPTH(DEPTH)) dut (
      .wide(1'b0), .word('0), .instr_done(), .word_ready(), .band_loaded(), .write_halves(), .write_data(), .*
  );

  wire at_work = dut.state_q != IDLE;
  wire writing = dut.state_q == WRITE;
  assign instr = at_work ? instr_q : offered;  // as a queue holds its head

  function automatic logic [13:0] column_of(input logic [11:0] step);
    return dut.paired ? {1'b0, step, 1'b1} - 14'(instr.column_phase[0]) : 14'(step);
  endfunction

  function automatic logic [7:0] group_of(input logic [7:0] plane);
    return dut.focus ? '0 : dut.window || TAPS == 1 ? plane : plane >> 3;
  endfunction

  wire [BITS:0] line_words = instr.line_words[BITS:0], group_words = instr.group_words[BITS:0];
  wire [13:0] group_columns = 14'(group_words) * (dut.window ? 14'd3 : 14'd1);
  wire legal = instr.line_words <= 16'(DEPTH) && instr.group_words <= instr.line_words && (dut.window || !dut.paired)
      && column_of(instr.last_in_column) < group_columns;

  // The group's number times `group_words`, added up, since the solver takes minutes over a product.
  logic [BITS:0] group_start_q;
  wire next_group = dut.step && dut.last_column_q && group_of(dut.plane_q + 1'b1) != group_of(dut.plane_q);
  always_ff @(posedge clk) group_start_q <= !writing ? '0 : group_start_q + (next_group ? group_words : '0);

  // A write reaches the row buffer two cycles after its step.
  logic [BITS+1:0] released_q;
  logic [1:0][BITS+1:0] in_use_q;
  logic [1:0][BITS:0] line_words_q;
  logic [1:0][BITS-1:0] line_q;
  logic live_q = 1'b0;
  wire [BITS+1:0] line_end = dut.line_q + (BITS + 2)'(line_words), in_use = line_end - released;

  always_ff @(posedge clk) begin
    {live_q, instr_q, released_q} <= {1'b1, instr, released};
    in_use_q <= {in_use_q[0], in_use};
    line_words_q <= {line_words_q[0], line_words};
    line_q <= {line_q[0], dut.line_q[BITS-1:0]};
  end

  logic strays;
  always_comb begin
    strays = 1'b0;
    for (int bank = 0; bank < TAPS; bank++)
      strays |= write_banks[bank] && {1'b0, BITS'(write_addresses[BITS*(bank%SIDE)+:BITS] - line_q[1])} >= line_words_q[1];
  end

  wire [11:0] steps = dut.next_column_q - 1'b1;
  wire [BITS-1:0] offset = dut.address_q - dut.group_q;
  wire [TAPS-1:0] bank = dut.window || dut.focus ? dut.row_bank : TAPS'(1) << (TAPS == 9 ? dut.plane_q[2:0] : 3'd0);

  always_comb begin
    assume (live_q || rst);
    assume (legal && (!writing || 32'(group_start_q) + 32'(group_words) <= 32'(line_words)));
    assume (!at_work || (BITS + 2)'(released - released_q) <= (BITS + 2)'(line_end - released_q));
    if (live_q) begin
      within_its_line : assert (!strays);
      clear_of_unreleased_words : assert (write_banks == '0 || 32'(in_use_q[1]) <= DEPTH);

      // These invariants make the properties above provable by induction.
      rows_agree : assert (!at_work || (dut.bank_row_q != 2'd3 && (dut.window || dut.bank_row_q == '0)));
      if (writing) begin
        room_stays : assert (32'(in_use) <= DEPTH);
        steps_agree : assert (steps <= instr.last_in_column && dut.last_column_q == (steps == instr.last_in_column));
        planes_agree : assert (dut.plane_q <= instr.last_plane && dut.bank_q == bank);
        group_agrees : assert (BITS'(dut.group_q - dut.line_q[BITS-1:0]) == group_start_q[BITS-1:0]);
        column_agrees : assert (column_of(steps) == (dut.window ? 14'(offset) * 14'd3 + 14'(dut.bank_column_q) : 14'(offset)));
        bank_agrees : assert (dut.bank_column_q < (dut.window ? 2'd3 : 2'd1) && dut.both_q == (dut.paired && column_of(steps) != '0));
      end

      fills_the_row_buffer : cover (write_banks != '0 && 32'(in_use_q[1]) == DEPTH);
      waits_for_room : cover (dut.state_q == AWAIT_ROOM && 32'(dut.used_q) == DEPTH + 1);
      writes_a_later_group : cover (write_banks != '0 && dut.group_q != dut.line_q[BITS-1:0]);
    end
  end
endmodule
