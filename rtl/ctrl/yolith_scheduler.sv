`default_nettype none

// Runs a frame. It hands instructions to their engines in order, counts those that retire, and stops at the program's
// end, at the breakpoint, on an error or on a soft reset. The engines are held in reset between frames. `flush` is high
// from before their reset until memory has finished every burst, so that neither the AXI port nor the next frame sees
// half a burst.
module yolith_scheduler (
    input  wire                     clk,
    input  wire                     rst,
    input  wire                     start,
    input  wire                     resume,
    input  wire                     soft_reset,
    input  wire  [11:0]             breakpoint,
    output logic                    busy,
    output logic                    frozen,
    output logic [2:0]              events,  // the `Interrupt` bits, each high for one cycle
    output logic [2:0]              error,
    output logic [31:0]             cycles,

    output logic [11:0]             pc,
    input  wire yolith_isa::instr_t instr,
    input  wire                     legal,
    output logic [23:0]             dispatched,  // how many instructions each engine has been given, in 12 bits each
    output logic                    wide_frame,  // activations have 16 bits in this frame, as its first instruction says
    output logic [1:0]              push,
    input  wire  [1:0]              has_room,
    input  wire  [1:0]              retire,      // memory has acknowledged an instruction's last write
    output logic [23:0]             retired,     // how many instructions each engine has retired
    output logic                    engine_rst,

    output logic                    flush,
    input  wire                     memory_idle,
    input  wire  [1:0]              read_response,
    input  wire  [1:0]              write_response
);
  typedef enum logic [2:0] {IDLE, FETCH, DECODE, DISPATCH, FINISH, FREEZE, FROZEN, STOP} state_e;
  state_e state_q;
  logic [3:0] settle_q;  // times a wait of four cycles, for the decoder or for the resets to take effect
  logic at_breakpoint_q, all_retired_q, memory_idle_q, abandoned_q, running;

  assign busy = state_q != IDLE;
  assign frozen = state_q == FROZEN;
  assign running = busy && state_q != STOP;

  always_ff @(posedge clk) begin
    settle_q <= {settle_q[2:0], 1'b1};
    at_breakpoint_q <= pc == breakpoint;
    all_retired_q <= retired == dispatched;
    memory_idle_q <= memory_idle;
    engine_rst <= flush;
    events <= '0;
    push <= '0;
    if (busy && !frozen) cycles <= cycles + 1'b1;
    if (retire[0]) retired[11:0] <= retired[11:0] + 1'b1;
    if (retire[1]) retired[23:12] <= retired[23:12] + 1'b1;

    case (state_q)
      IDLE:
      if (start) begin
        {pc, dispatched, retired, settle_q, error, flush} <= '0;
        cycles  <= 32'd1;
        state_q <= FETCH;
      end
      FETCH:
      if (settle_q[3]) begin
        if (at_breakpoint_q) state_q <= FREEZE;
        else state_q <= DECODE;
      end
      DECODE:
      if (!legal) begin
        {error, flush, settle_q} <= {yolith_isa::ERROR_ILLEGAL_INSTRUCTION, 1'b1, 4'd0};
        state_q <= STOP;
      end else if (instr.opcode == yolith_isa::OP_END) begin
        state_q <= FINISH;
      end else if (has_room[instr.engine]) begin
        push <= {instr.engine, !instr.engine};
        wide_frame <= instr.wide;
        state_q <= DISPATCH;
      end
      DISPATCH: begin
        if (push[0]) dispatched[11:0] <= dispatched[11:0] + 1'b1;
        if (push[1]) dispatched[23:12] <= dispatched[23:12] + 1'b1;
        pc <= pc + 1'b1;
        settle_q <= '0;
        state_q <= FETCH;
      end
      FINISH:
      if (all_retired_q) begin
        {flush, settle_q} <= {1'b1, 4'd0};
        state_q <= STOP;
      end
      FREEZE:
      if (all_retired_q) begin
        events[yolith_isa::INTERRUPT_FROZEN] <= 1'b1;
        state_q <= FROZEN;
      end
      FROZEN: if (resume) state_q <= DECODE;
      default:
      if (settle_q[3] && memory_idle_q) begin
        events[yolith_isa::INTERRUPT_DONE] <= !abandoned_q && error == yolith_isa::ERROR_NONE;
        events[yolith_isa::INTERRUPT_FAILED] <= error != yolith_isa::ERROR_NONE;
        state_q <= IDLE;
      end
    endcase

    if (running && (read_response[1] || write_response[1])) begin
      if (read_response[1]) error <= read_response[0] ? yolith_isa::ERROR_READ_DECERR : yolith_isa::ERROR_READ_SLVERR;
      else error <= write_response[0] ? yolith_isa::ERROR_WRITE_DECERR : yolith_isa::ERROR_WRITE_SLVERR;
      {flush, settle_q} <= {1'b1, 4'd0};
      events <= '0;
      state_q <= STOP;
    end
    if (!busy) abandoned_q <= 1'b0;
    if (soft_reset) begin
      {flush, abandoned_q, settle_q, error} <= {2'b11, 4'd0, yolith_isa::ERROR_NONE};
      events <= '0;
      state_q <= STOP;
    end
    if (rst) begin
      {pc, dispatched, retired, cycles, push, error} <= '0;
      events <= '0;
      {flush, engine_rst} <= '1;
      state_q <= IDLE;
    end
  end
endmodule

`default_nettype wire
