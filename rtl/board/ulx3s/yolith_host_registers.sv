`default_nettype none

// The subset of the stand-alone system's registers (docs/standalone.md) that the `uart` back end needs on a board with
// no camera: IDENTITY, MEMORY, TICKS, STATUS, and a CONTROL that accepts only zero. Any other access is refused.
// Latency: 1 cycle.
module yolith_host_registers #(
    parameter int MEMORY_BYTES = 1 << 25
) (
    input  wire                              clk,
    input  wire                              rst,
    input  wire                              irq,
    input  wire                              start,
    input  wire yolith_board_pkg::request_t  request,
    output logic                             done,
    output yolith_board_pkg::response_t      response
);
  localparam logic [4:0] IDENTITY = 5'd0, MEMORY = 5'd1, TICKS = 5'd2, STATUS = 5'd3, CONTROL = 5'd16;
  logic [31:0] ticks_q;

  always_ff @(posedge clk) begin
    ticks_q <= rst ? '0 : ticks_q + 1'b1;
    done <= !rst && start;
    case (request.address[6:2])
      IDENTITY: response <= {request.write, yolith_board_pkg::IDENTITY};
      MEMORY: response <= {request.write, 32'(MEMORY_BYTES)};
      TICKS: response <= {request.write, ticks_q};
      STATUS: response <= {request.write, 31'd0, irq};
      CONTROL: response <= {request.write && request.data != '0, 32'd0};
      default: response <= {1'b1, 32'd0};
    endcase
  end
endmodule

`default_nettype wire
