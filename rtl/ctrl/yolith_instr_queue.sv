`default_nettype none

// One unit's view of its engine's instructions: the head stays until the unit says `done`.
// With DEPENDENT, the head is shown only once the instructions that it waits for have retired.
// Synthesis keeps only the fields that the unit reads.
module yolith_instr_queue #(
    parameter bit DEPENDENT = 1'b0
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     push,
    output logic                    has_room,
    input  wire yolith_isa::instr_t instr_in,
    input  wire  [23:0]             retired,  // each engine's count
    output logic                    instr_valid,
    input  wire                     instr_done,
    output yolith_isa::instr_t      instr
);
  logic queued;

  yolith_fifo #(.WIDTH(32 * yolith_isa::INSTRUCTION_WORDS), .DEPTH(8)) queue (
      .clk, .rst, .in_valid(push), .in_ready(has_room), .in_data(instr_in),
      .out_valid(queued), .out_ready(instr_done), .out_data(instr)
  );

  if (DEPENDENT) begin : g_dependent
    always_ff @(posedge clk)
      instr_valid <= !rst && queued && !instr_done && retired[11:0] >= instr.wait0 && retired[23:12] >= instr.wait1;
  end else begin : g_free
    assign instr_valid = queued;
  end
endmodule

`default_nettype wire
