// From any state of yolith_scheduler, reset leaves it idle at once, and a soft reset within five cycles of memory's
// falling idle. While it is idle the engines are in reset, and an abandoned frame raises no interrupt. Assumes nothing.
module reset_proof (
    input wire                     clk,
    input wire                     rst,
    input wire                     start,
    input wire                     resume,
    input wire                     soft_reset,
    input wire [11:0]              breakpoint,
    input wire yolith_isa::instr_t instr,
    input wire                     legal,
    input wire [1:0]               has_room,
    input wire [1:0]               retire,
    input wire                     memory_idle,
    input wire [1:0]               read_response,
    input wire [1:0]               write_response
);
  localparam logic [2:0] LONGEST = 3'd5;
  localparam logic [2:0] STOP = 3'd7;  // one of the scheduler's states
  logic [2:0] events, error;
  logic [1:0] push;
  logic busy, frozen, engine_rst, flush;

  yolith_scheduler dut (.cycles(), .pc(), .dispatched(), .wide_frame(), .retired(), .*);

  logic [2:0] quiet_q;  // cycles for which memory has been idle, since the last soft reset
  logic [1:0] idle_q;   // memory was idle so many cycles ago
  logic was_reset_q, was_busy_q, abandoning_q, live_q = 1'b0;

  always_ff @(posedge clk) begin
    {live_q, was_reset_q, was_busy_q, idle_q} <= {1'b1, rst, busy && !rst, idle_q[0], memory_idle};
    abandoning_q <= !rst && (soft_reset || (abandoning_q && busy));
    quiet_q <= soft_reset || !memory_idle ? '0 : quiet_q + 3'(quiet_q != LONGEST);
  end

  always_comb begin
    assume (live_q || rst);
    if (live_q) begin
      reset_ends_in_idle : assert (!was_reset_q || {busy, frozen, push, events, error} == '0);
      soft_reset_ends_in_idle : assert (!(abandoning_q && busy) || quiet_q != LONGEST);
      engines_rest_while_idle : assert (busy || (flush && engine_rst));
      memory_finishes_first : assert (busy || !was_busy_q || idle_q[1]);
      abandoned_frame_is_silent : assert (!abandoning_q || events == '0);

      // These invariants make the properties above provable by induction.
      stop_flushes : assert (dut.state_q != STOP || (flush && (engine_rst || dut.settle_q == '0)));
      abandon_agrees : assert (!(abandoning_q && busy) || (dut.state_q == STOP && dut.abandoned_q && error == '0));
      settle_agrees : assert (!(abandoning_q && busy) || &(dut.settle_q | 4'hf << quiet_q));

      abandoned_in_mid_frame : cover (abandoning_q && !busy && dut.pc != '0);
      waits_for_memory : cover (abandoning_q && busy && dut.settle_q[3] && !idle_q[0]);
      a_frame_is_done : cover (events[yolith_isa::INTERRUPT_DONE]);
    end
  end
endmodule
