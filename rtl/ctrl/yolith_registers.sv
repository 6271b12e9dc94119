`default_nettype none

// The registers of docs/registers.md, and the windows onto the instruction RAM and the trace. Read latency: 4 cycles.
module yolith_registers #(
    parameter logic [31:0] FINGERPRINT  = 32'd0,
    parameter int          INSTRUCTIONS = 1024
) (
    input  wire         clk,
    input  wire         rst,
    input  wire         write,
    input  wire  [19:0] write_address,
    input  wire  [31:0] write_data,
    output logic        write_ok,
    input  wire  [19:0] read_address,
    output logic [31:0] read_data,
    output logic        read_ok,
    output logic        irq,

    output logic        start,
    output logic        resume,
    output logic        soft_reset,
    output logic [11:0] breakpoint,
    output logic [79:0] bases,
    output logic        instruction_write,  // comes a cycle after `write`, while the address and data are still valid
    input  wire         busy,
    input  wire         frozen,
    input  wire  [2:0]  events,
    input  wire  [2:0]  error,
    input  wire  [11:0] pc,
    input  wire  [31:0] cycles,
    input  wire  [63:0] trace_data  // a word from each engine's trace, 3 cycles after `read_address`
);
  localparam int WINDOW_BITS = $clog2(INSTRUCTIONS) + 7;

  // The address is valid for a cycle before `write`, so it is decoded in that cycle.
  logic to_register_q, to_instruction_q, to_base, to_command, occupied;
  logic [5:0] register;
  logic [31:0] scratch_q;
  logic [4:0] status;
  logic [2:0] pending_q, enable_q;
  logic done_q, failed_q, rejected_q;

  assign register = write_address[5:0];
  assign to_base = to_register_q && register >= yolith_isa::REG_BASE0;
  assign to_command = write && to_register_q && register == yolith_isa::REG_COMMAND;
  assign write_ok = to_instruction_q || to_base || (to_register_q && (
      register == yolith_isa::REG_SCRATCH || register == yolith_isa::REG_COMMAND || register == yolith_isa::REG_INTERRUPT
      || register == yolith_isa::REG_INTERRUPT_ENABLE || register == yolith_isa::REG_BREAKPOINT));

  // BUSY stays high for the cycle that the end of a frame takes to reach the DONE and FAILED flags.
  assign occupied = busy || events != '0;
  assign status[yolith_isa::STATUS_BUSY] = occupied;
  assign status[yolith_isa::STATUS_DONE] = done_q;
  assign status[yolith_isa::STATUS_FROZEN] = frozen;
  assign status[yolith_isa::STATUS_FAILED] = failed_q;
  assign status[yolith_isa::STATUS_REJECTED] = rejected_q;

  always_ff @(posedge clk) begin
    to_register_q <= write_address[19:6] == '0;
    to_instruction_q <= write_address[19:WINDOW_BITS] == yolith_isa::INSTRUCTION_WINDOW[19:WINDOW_BITS]
        && write_address[6:2] < 5'(yolith_isa::INSTRUCTION_WORDS);
    instruction_write <= write && to_instruction_q && !occupied;
    start <= to_command && write_data[yolith_isa::COMMAND_START] && !occupied;
    resume <= to_command && write_data[yolith_isa::COMMAND_RESUME] && frozen;
    soft_reset <= to_command && write_data[yolith_isa::COMMAND_SOFT_RESET];

    pending_q <= pending_q | events;
    if (write && to_register_q) begin
      if (register == yolith_isa::REG_SCRATCH) scratch_q <= write_data;
      if (register == yolith_isa::REG_INTERRUPT) pending_q <= (pending_q & ~write_data[2:0]) | events;
      if (register == yolith_isa::REG_INTERRUPT_ENABLE) enable_q <= write_data[2:0];
      if (register == yolith_isa::REG_BREAKPOINT) breakpoint <= write_data[11:0];
    end
    for (int i = 0; i < 4; i++) if (write && to_base && !occupied && register[3:2] == 2'(i)) bases[20*i+:20] <= write_data[31:12];

    if (events[yolith_isa::INTERRUPT_DONE]) done_q <= 1'b1;
    if (events[yolith_isa::INTERRUPT_FAILED]) failed_q <= 1'b1;
    if (write && (to_instruction_q || to_base) && occupied) rejected_q <= 1'b1;
    if (to_command && write_data[yolith_isa::COMMAND_START] && occupied) rejected_q <= 1'b1;
    if (to_command && write_data[yolith_isa::COMMAND_RESUME] && !frozen) rejected_q <= 1'b1;
    if (start || soft_reset) {done_q, failed_q, rejected_q, pending_q} <= '0;
    irq <= (pending_q & enable_q) != '0;

    if (rst) begin
      {start, resume, soft_reset, instruction_write, done_q, failed_q, rejected_q, pending_q, enable_q, irq} <= '0;
      {scratch_q, bases} <= '0;
      breakpoint <= yolith_isa::NO_BREAKPOINT;
    end
  end

  logic [31:0] value_q;
  logic from_trace_q, from_register_q;

  always_ff @(posedge clk) begin
    from_trace_q <= read_address[19:WINDOW_BITS] == yolith_isa::TRACE_WINDOW[19:WINDOW_BITS]
        && read_address[5:2] < 4'(yolith_isa::TRACE_COLUMNS) && read_address[1:0] == '0;
    from_register_q <= read_address[19:6] == '0;
    case (read_address[5:0])
      yolith_isa::REG_IDENTITY: value_q <= yolith_isa::IDENTITY;
      yolith_isa::REG_FINGERPRINT: value_q <= FINGERPRINT;
      yolith_isa::REG_SCRATCH: value_q <= scratch_q;
      yolith_isa::REG_COMMAND: value_q <= '0;
      yolith_isa::REG_STATUS: value_q <= 32'(status);
      yolith_isa::REG_INTERRUPT: value_q <= 32'(pending_q);
      yolith_isa::REG_INTERRUPT_ENABLE: value_q <= 32'(enable_q);
      yolith_isa::REG_ERROR: value_q <= 32'(error);
      yolith_isa::REG_PC: value_q <= 32'(pc);
      yolith_isa::REG_BREAKPOINT: value_q <= 32'(breakpoint);
      yolith_isa::REG_CYCLES: value_q <= cycles;
      yolith_isa::REG_BASE0: value_q <= {bases[19:0], 12'd0};
      yolith_isa::REG_BASE1: value_q <= {bases[39:20], 12'd0};
      yolith_isa::REG_BASE2: value_q <= {bases[59:40], 12'd0};
      yolith_isa::REG_BASE3: value_q <= {bases[79:60], 12'd0};
      default: from_register_q <= 1'b0;
    endcase
    read_ok   <= from_trace_q || from_register_q;
    read_data <= !from_trace_q ? value_q : read_address[6] ? trace_data[63:32] : trace_data[31:0];
  end
endmodule

`default_nettype wire
