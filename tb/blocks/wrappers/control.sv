// The core's control, joined as in yolith_core. The bench stands in for the engines, their traces and the memory port.
module control #(
    parameter int FINGERPRINT  = 0,
    parameter int INSTRUCTIONS = 16
) (
    input  wire         clk,
    input  wire         rst,
    output logic        irq,
    input  wire  [19:0] s_axil_awaddr, s_axil_araddr,
    input  wire  [31:0] s_axil_wdata,
    input  wire  [3:0]  s_axil_wstrb,
    input  wire         s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    output logic        s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid,
    output logic [1:0]  s_axil_bresp, s_axil_rresp,
    output logic [31:0] s_axil_rdata,

    output yolith_isa::instr_t instr,
    output logic [1:0]         push,
    input  wire  [1:0]         has_room,
    input  wire  [1:0]         retire,
    output logic [23:0]        retired,
    output logic               wide_frame,
    output logic               engine_rst,
    output logic               flush,
    output logic [79:0]        bases,
    output logic               busy,
    output logic               frozen,
    input  wire                memory_idle,
    input  wire  [1:0]         read_response,
    input  wire  [1:0]         write_response
);
  logic [63:0] trace_data;
  logic [31:0] write_data, read_data, cycles;
  logic [23:0] dispatched;
  logic [19:0] write_address, read_address;
  logic [11:0] breakpoint, pc;
  logic [2:0] events, error;
  logic write, write_ok, read_ok, instruction_write, start, resume, soft_reset, legal;

  yolith_axil_slave #(.READ_LATENCY(4)) slave (.*);
  yolith_registers #(.FINGERPRINT(FINGERPRINT), .INSTRUCTIONS(INSTRUCTIONS)) registers (.*);
  yolith_scheduler scheduler (.*);
  yolith_decoder #(.INSTRUCTIONS(INSTRUCTIONS), .ACT_BITS(16)) decoder (
      .write(instruction_write), .write_index(write_address[7+:$clog2(INSTRUCTIONS)]), .write_word(write_address[6:2]), .*
  );

  // Each engine's trace answers with the engine's number above the address.
  yolith_delay #(.WIDTH(64), .CYCLES(3)) traces (.clk, .rst(1'b0), .in({12'd1, read_address, 12'd0, read_address}), .out(trace_data));
endmodule
