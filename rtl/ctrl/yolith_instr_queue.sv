`default_nettype none

// The queue of instructions for one unit of an engine. The oldest stays at the output until the unit raises
// `instr_done`. A unit that reads or writes feature maps sees an instruction only once those that it depends on have
// retired. Synthesis keeps only the fields that the unit reads.
module yolith_instr_queue #(
    parameter bit READS   = 1'b0,  // the unit reads feature maps
    parameter bit GATHERS = 1'b0,  // the unit reads a map only for an instruction with `map_weights`
    parameter bit WRITES  = 1'b0,  // the unit writes feature maps
    parameter int OTHER   = 1      // the number of the other engine
) (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     push,
    output logic                    has_room,
    input  wire yolith_isa::instr_t instr_in,
    input  wire  [23:0]             retired,  // how many instructions each engine has retired
    output logic                    instr_valid,
    input  wire                     instr_done,
    output yolith_isa::instr_t      instr
);
  logic queued;

  yolith_fifo #(.WIDTH(32 * yolith_isa::INSTRUCTION_WORDS), .DEPTH(8)) queue (
      .clk, .rst, .in_valid(push), .in_ready(has_room), .in_data(instr_in),
      .out_valid(queued), .out_ready(instr_done), .out_data(instr)
  );

  generate
    if (READS || GATHERS) begin : g_reads
      logic written;
      assign written = retired[11:0] >= instr.wait0 && retired[23:12] >= instr.wait1;
      always_ff @(posedge clk) instr_valid <= !rst && queued && !instr_done && (written || (GATHERS && !instr.map_weights));
    end else if (WRITES) begin : g_writes
      always_ff @(posedge clk) instr_valid <= !rst && queued && !instr_done && retired[12*OTHER+:12] >= instr.write_wait;
    end else begin : g_free
      assign instr_valid = queued;
    end
  endgenerate
endmodule

`default_nettype wire
