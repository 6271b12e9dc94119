`default_nettype none

// The write master. Up to 17 bursts are in flight under one ID; `retired` pulses when memory has acknowledged a
// client's burst that is marked `retires`. While `flush` is high it finishes the bursts in flight with no byte
// strobed, so that clients may be reset at any moment without breaking AXI's rules.
module yolith_axi_write #(
    parameter int CLIENTS = 2
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire                    flush,
    input  wire  [79:0]            bases,
    input  wire  [CLIENTS-1:0]     burst_valid,
    output logic [CLIENTS-1:0]     burst_ready,
    input  wire  [34*CLIENTS-1:0]  bursts,
    input  wire  [CLIENTS-1:0]     beat_valid,
    output logic [CLIENTS-1:0]     beat_ready,
    input  wire  [258*CLIENTS-1:0] beats,
    output logic [CLIENTS-1:0]     retired,
    output logic [1:0]             response,  // of the last cycle; OKAY if there was none
    output logic                   idle,

    output logic [31:0]  m_axi_awaddr,
    output logic [7:0]   m_axi_awlen,
    output logic         m_axi_awvalid,
    input  wire          m_axi_awready,
    output logic [255:0] m_axi_wdata,
    output logic [31:0]  m_axi_wstrb,
    output logic         m_axi_wlast,
    output logic         m_axi_wvalid,
    input  wire          m_axi_wready,
    input  wire  [1:0]   m_axi_bresp,
    input  wire          m_axi_bvalid,
    output logic         m_axi_bready
);
  yolith_pkg::burst_t issued_burst;
  logic [CLIENTS-1:0] issued_client, client, retiring;
  logic [257:0] chosen;
  logic [3:0] issued_last_beat, last_beat;
  logic [1:0] words;
  logic issued, data_room, response_room, address_idle, in_flight, sending, offer, out_ready, last, acknowledged;

  yolith_axi_address #(.CLIENTS(CLIENTS)) address (
      .clk, .rst, .flush, .bases, .burst_valid, .burst_ready, .bursts,
      .may_issue(data_room && response_room), .issued, .issued_client, .issued_burst, .issued_last_beat,
      .idle(address_idle),
      .axi_valid(m_axi_awvalid), .axi_ready(m_axi_awready), .axi_address(m_axi_awaddr), .axi_length(m_axi_awlen)
  );

  yolith_fifo #(.WIDTH(CLIENTS + 4), .DEPTH(2)) data_order (
      .clk, .rst, .in_valid(issued), .in_ready(data_room), .in_data({issued_client, issued_last_beat}),
      .out_valid(sending), .out_ready(offer && out_ready && last), .out_data({client, last_beat})
  );

  assign offer = sending && (flush || (beat_valid & client) != '0);
  assign beat_ready = sending && out_ready ? client : '0;

  always_comb begin
    chosen = '0;
    for (int i = 0; i < CLIENTS; i++) chosen = chosen | (beats[258*i+:258] & {258{client[i] && !flush}});
  end

  yolith_loop #(.WIDTH(4)) beat_loop (.clk, .rst, .step(offer && out_ready), .last_index(last_beat), .index(), .last);

  yolith_skid #(.WIDTH(259)) data (
      .clk, .rst, .in_valid(offer), .in_ready(out_ready), .in_data({last, chosen}),
      .out_valid(m_axi_wvalid), .out_ready(m_axi_wready), .out_data({m_axi_wlast, words, m_axi_wdata})
  );
  assign m_axi_wstrb = {{16{words[1]}}, {16{words[0]}}};

  assign acknowledged = m_axi_bvalid && m_axi_bready;

  yolith_fifo #(.WIDTH(CLIENTS), .DEPTH(16)) response_order (
      .clk, .rst, .in_valid(issued), .in_ready(response_room), .in_data(issued_burst.retires ? issued_client : '0),
      .out_valid(m_axi_bready), .out_ready(m_axi_bvalid), .out_data(retiring)
  );

  yolith_credits #(.WIDTH(5)) outstanding (.clk, .rst, .give(issued), .take(acknowledged), .available(in_flight));
  assign idle = address_idle && !in_flight;

  always_ff @(posedge clk) begin
    retired  <= !rst && acknowledged ? retiring : '0;
    response <= !rst && acknowledged ? m_axi_bresp : 2'b00;
  end
endmodule

`default_nettype wire
