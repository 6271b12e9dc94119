`default_nettype none

// The read master. Up to 17 bursts are in flight under one ID, and each beat goes to the client that asked for it.
// Assumes that clients have room for what they ask. While `flush` is high it only finishes the bursts in flight.
module yolith_axi_read #(
    parameter int CLIENTS = 2
) (
    input  wire                   clk,
    input  wire                   rst,
    input  wire                   flush,
    input  wire  [79:0]           bases,
    input  wire  [CLIENTS-1:0]    burst_valid,
    output logic [CLIENTS-1:0]    burst_ready,
    input  wire  [34*CLIENTS-1:0] bursts,
    output logic [CLIENTS-1:0]    beat_valid,
    output yolith_pkg::beat_t     beat,
    output logic [1:0]            response,  // of the last cycle's beat; OKAY if there was none
    output logic                  idle,

    output logic [31:0]  m_axi_araddr,
    output logic [7:0]   m_axi_arlen,
    output logic         m_axi_arvalid,
    input  wire          m_axi_arready,
    input  wire  [255:0] m_axi_rdata,
    input  wire  [1:0]   m_axi_rresp,
    input  wire          m_axi_rlast,
    input  wire          m_axi_rvalid,
    output logic         m_axi_rready
);
  yolith_pkg::burst_t issued_burst;
  logic [CLIENTS-1:0] issued_client, client;
  logic issued, may_issue, address_idle, in_flight, starts_upper, ends_upper, first_q, take;

  yolith_axi_address #(.CLIENTS(CLIENTS)) address (
      .clk, .rst, .flush, .bases, .burst_valid, .burst_ready, .bursts,
      .may_issue, .issued, .issued_client, .issued_burst, .issued_last_beat(), .idle(address_idle),
      .axi_valid(m_axi_arvalid), .axi_ready(m_axi_arready), .axi_address(m_axi_araddr), .axi_length(m_axi_arlen)
  );

  assign take = m_axi_rvalid && m_axi_rready;

  yolith_fifo #(.WIDTH(CLIENTS + 2), .DEPTH(16)) order (
      .clk, .rst, .in_valid(issued), .in_ready(may_issue),
      .in_data({issued_client, issued_burst.address[0], issued_burst.address[0] ^ issued_burst.last_word[0]}),
      .out_valid(m_axi_rready), .out_ready(take && m_axi_rlast), .out_data({client, starts_upper, ends_upper})
  );

  yolith_credits #(.WIDTH(5)) outstanding (.clk, .rst, .give(issued), .take(take && m_axi_rlast), .available(in_flight));
  assign idle = address_idle && !in_flight;

  always_ff @(posedge clk) begin
    beat <= {!m_axi_rlast || ends_upper, !first_q || !starts_upper, m_axi_rdata};
    beat_valid <= take ? client : '0;
    response <= take ? m_axi_rresp : 2'b00;
    if (take) first_q <= m_axi_rlast;
    if (rst) begin
      beat_valid <= '0;
      response <= 2'b00;
      first_q <= 1'b1;
    end
  end
endmodule

`default_nettype wire
