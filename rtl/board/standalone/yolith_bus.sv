`default_nettype none

// Connects two masters, the host and the frame loop, to the core's registers, the board's registers, the camera's
// registers and memory, one access at a time. A slave gets a `start` pulse, and `request` is held steady until the
// slave pulses `done`. An access that is unaligned or in no window is refused. The frame loop has priority, but it
// leaves gaps, so the host is never starved.
module yolith_bus #(
    parameter int MEMORY_WINDOWS = 1  // how many consecutive windows of 16 MB lead to memory
) (
    input wire clk,
    input wire rst,

    input  wire                             host_valid,
    input  wire yolith_board_pkg::request_t host_request,
    output logic                            host_done,
    input  wire                             loop_valid,
    input  wire yolith_board_pkg::request_t loop_request,
    output logic                            loop_done,
    output yolith_board_pkg::response_t     response,  // goes to whichever master is done

    output yolith_board_pkg::request_t       request,  // goes to every slave
    output logic                             board_start,
    input  wire                              board_done,
    input  wire yolith_board_pkg::response_t board_response,
    output logic                             camera_start,
    input  wire                              camera_done,
    input  wire yolith_board_pkg::response_t camera_response,
    output logic                             memory_start,
    input  wire                              memory_done,
    input  wire yolith_board_pkg::response_t memory_response,

    output logic [19:0] m_axil_address,  // serves reads and writes; tie BREADY and RREADY high
    output logic        m_axil_awvalid,
    input  wire         m_axil_awready,
    output logic [31:0] m_axil_wdata,
    output logic        m_axil_wvalid,
    input  wire         m_axil_wready,
    input  wire  [1:0]  m_axil_bresp,
    input  wire         m_axil_bvalid,
    output logic        m_axil_arvalid,
    input  wire         m_axil_arready,
    input  wire  [31:0] m_axil_rdata,
    input  wire  [1:0]  m_axil_rresp,
    input  wire         m_axil_rvalid
);
  logic busy_q, decode_q, from_loop_q, aligned, to_core, to_board, to_camera, to_memory, stray, finish;

  assign aligned = decode_q && request.address[1:0] == '0;
  assign to_core = aligned && request.address[31:20] == yolith_board_pkg::CORE_WINDOW[31:20];
  assign to_board = aligned && request.address[31:7] == yolith_board_pkg::BOARD_WINDOW[31:7];
  assign to_camera = aligned && request.address[31:18] == yolith_board_pkg::CAMERA_WINDOW[31:18];
  assign to_memory = aligned && request.address[31:24] - yolith_board_pkg::MEMORY_WINDOW[31:24] < 8'(MEMORY_WINDOWS);
  assign stray = decode_q && !(to_core || to_board || to_camera || to_memory);
  assign finish = stray || board_done || camera_done || memory_done || m_axil_bvalid || m_axil_rvalid;
  assign {m_axil_address, m_axil_wdata} = {request.address[19:0], request.data};

  always_ff @(posedge clk) begin
    decode_q <= !busy_q && (host_valid || loop_valid);
    if (!busy_q) {busy_q, from_loop_q} <= {host_valid || loop_valid, loop_valid};
    if (!busy_q) request <= loop_valid ? loop_request : host_request;
    if (host_done || loop_done) busy_q <= 1'b0;

    {board_start, camera_start, memory_start} <= {to_board, to_camera, to_memory};
    m_axil_awvalid <= to_core ? request.write : m_axil_awvalid && !m_axil_awready;
    m_axil_wvalid <= to_core ? request.write : m_axil_wvalid && !m_axil_wready;
    m_axil_arvalid <= to_core ? !request.write : m_axil_arvalid && !m_axil_arready;

    {host_done, loop_done} <= {finish && !from_loop_q, finish && from_loop_q};
    if (board_done) response <= board_response;
    else if (camera_done) response <= camera_response;
    else if (memory_done) response <= memory_response;
    else response <= {stray || (m_axil_bvalid ? m_axil_bresp : m_axil_rresp) != '0, m_axil_rdata};

    if (rst) begin
      {busy_q, decode_q, host_done, loop_done, board_start, camera_start, memory_start} <= '0;
      {m_axil_awvalid, m_axil_wvalid, m_axil_arvalid} <= '0;
    end
  end
endmodule

`default_nettype wire
