// yolith_axi_port keeps AXI's rules on its pins, whatever memory answers and whenever `flush` or `rst` comes.
// Clients may offer or withdraw write data at will; address_rules says what is assumed of their bursts.
module port_proof #(
    parameter int ENGINES  = 2,
    parameter int AXI_BITS = 256,
    parameter bit BATCHED  = 1'b0
) (
    input wire                    clk,
    input wire                    rst,
    input wire                    flush,
    input wire [79:0]             bases,
    input wire [3*ENGINES-1:0]    read_valid,
    input wire [3*34*ENGINES-1:0] read_bursts,
    input wire [ENGINES-1:0]      write_valid,
    input wire [34*ENGINES-1:0]   write_bursts,
    input wire [ENGINES-1:0]      write_beat_valid,
    input wire [258*ENGINES-1:0]  write_beats,
    input wire                    m_axi_awready,
    input wire                    m_axi_wready,
    input wire [1:0]              m_axi_bresp,
    input wire                    m_axi_bvalid,
    input wire                    m_axi_arready,
    input wire [AXI_BITS-1:0]     m_axi_rdata,
    input wire [1:0]              m_axi_rresp,
    input wire                    m_axi_rlast,
    input wire                    m_axi_rvalid
);
  localparam int PIECE_BITS = $clog2(256 / AXI_BITS);
  localparam int OWED = 5;  // bursts whose data can be on its way: three in the order FIFO and two in the skid buffer

  logic [AXI_BITS-1:0] m_axi_wdata;
  logic [AXI_BITS/8-1:0] m_axi_wstrb;
  logic [31:0] m_axi_awaddr, m_axi_araddr;
  logic [7:0] m_axi_awlen, m_axi_arlen;
  logic [3*ENGINES-1:0] read_ready;
  logic [ENGINES-1:0] write_ready;
  logic m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_arvalid, idle;
  logic live = 1'b0;

  yolith_axi_port #(.ENGINES(ENGINES), .AXI_BITS(AXI_BITS), .BATCHED(BATCHED)) dut (
      .read_response(), .write_response(), .read_beat_valid(), .read_beat(), .write_beat_ready(), .written(),
      .read_finished(), .write_finished(), .m_axi_bready(), .m_axi_rready(), .*
  );

  address_rules #(.CLIENTS(3 * ENGINES), .AXI_BITS(AXI_BITS)) ar (
      .burst_valid(read_valid), .burst_ready(read_ready), .bursts(read_bursts),
      .valid(m_axi_arvalid), .ready(m_axi_arready), .address(m_axi_araddr), .length(m_axi_arlen),
      .granted(dut.reader.address.granted_q), .held(dut.reader.address.held_q), .addressed(dut.reader.address.addressed_q),
      .issued_burst(dut.reader.address.issued_burst), .issued_last_beat(dut.reader.address.issued_last_beat), .*
  );
  address_rules #(.CLIENTS(ENGINES), .AXI_BITS(AXI_BITS)) aw (
      .burst_valid(write_valid), .burst_ready(write_ready), .bursts(write_bursts),
      .valid(m_axi_awvalid), .ready(m_axi_awready), .address(m_axi_awaddr), .length(m_axi_awlen),
      .granted(dut.writer.address.granted_q), .held(dut.writer.address.held_q), .addressed(dut.writer.address.addressed_q),
      .issued_burst(dut.writer.address.issued_burst), .issued_last_beat(dut.writer.address.issued_last_beat), .*
  );
  stalled_stream #(.WIDTH(AXI_BITS + AXI_BITS / 8 + 1)) w (
      .clk, .rst, .excused(1'b0), .valid(m_axi_wvalid), .ready(m_axi_wready), .data({m_axi_wdata, m_axi_wstrb, m_axi_wlast})
  );

  // The lengths of the bursts that are owed data, oldest first. One joins when its address is first offered, since
  // AXI lets data overtake an address that is stalled.
  logic [OWED-1:0][7:0] owed_q, owed;
  logic [7:0] sent_q;  // how much of the oldest burst has been sent, in transfers on the pins
  logic [2:0] count_q, count;
  logic aw_stalled_q, flushed_q, stopped_q;

  wire joins = m_axi_awvalid && !aw_stalled_q;
  wire sends = m_axi_wvalid && m_axi_wready;
  wire leaves = sends && m_axi_wlast;
  wire on_its_way = dut.reader.address.addressed_q || dut.writer.address.addressed_q;
  assign count = count_q + 3'(joins);
  for (genvar i = 0; i < OWED; i++) begin : g_owed
    assign owed[i] = joins && count_q == 3'(i) ? m_axi_awlen : owed_q[i];
  end

  always_ff @(posedge clk) begin
    live <= 1'b1;
    aw_stalled_q <= m_axi_awvalid && !m_axi_awready;
    owed_q <= leaves ? owed >> 8 : owed;
    count_q <= count - 3'(leaves);
    sent_q <= leaves ? '0 : sent_q + 8'(sends);
    flushed_q <= flush && dut.writer.data.in_ready && !dut.w_valid;
    stopped_q <= flush && idle;
    if (rst) {aw_stalled_q, count_q, sent_q} <= '0;
  end

  always_comb begin
    assume (live || rst);
    if (live) begin
      data_has_an_address : assert (!m_axi_wvalid || count != '0);
      wlast_ends_its_burst : assert (!m_axi_wvalid || m_axi_wlast == (sent_q == owed[0]));
      flushed_beat_writes_nothing : assert (!(flushed_q && m_axi_wvalid) || m_axi_wstrb == '0);
      no_burst_once_idle : assert (!stopped_q || !(m_axi_arvalid || m_axi_awvalid || on_its_way));

      burst_finished_by_a_flush : cover (flush && leaves && sends && sent_q != '0 && write_beat_valid == '0);
      data_overtakes_its_address : cover (sends && aw_stalled_q && count == 3'd1);
      idle_after_a_read : cover (stopped_q && m_axi_araddr != '0);
      two_bursts_owed : cover (count == 3'd2);
    end
  end

  // What makes those inductive: from the pins back, the skid buffer's two beats, the burst being sent and the order
  // FIFO's two entries are exactly what is owed.
  logic [7:0] piece;
  if (PIECE_BITS != 0) begin : g_narrow
    assign piece = 8'(dut.g_narrow.narrow.write_q);
  end else begin : g_full
    assign piece = '0;
  end

  function automatic logic [7:0] described(input logic [3:0] last_beat);
    return ((8'(last_beat) + 8'd1) << PIECE_BITS) - 8'd1;
  endfunction

  wire [1:0] beat_present = {!dut.writer.data.in_ready, dut.w_valid};
  wire [1:0] slots_last = {dut.writer.data.odd_q[258], dut.writer.data.even_q[258]};
  wire [1:0] beat_last = {slots_last[!dut.writer.data.read_odd_q], slots_last[dut.writer.data.read_odd_q]};
  wire [1:0] queued = dut.writer.data_order.count_q;
  wire head = dut.writer.data_order.read_q;
  wire [1:0][ENGINES+3:0] entries = {dut.writer.data_order.g_distributed.memory[!head], dut.writer.data_order.g_distributed.memory[head]};
  logic [7:0] beat;
  logic [2:0] burst;
  logic beats_agree, bursts_agree;

  always_comb begin
    {burst, beat, beats_agree} = {3'd0, sent_q >> PIECE_BITS, 1'b1};
    for (int i = 0; i < 2; i++)
      if (beat_present[i]) begin
        beats_agree &= beat <= owed[burst] >> PIECE_BITS && owed[burst] == described(4'(owed[burst] >> PIECE_BITS));
        beats_agree &= beat_last[i] == (beat == owed[burst] >> PIECE_BITS);
        {burst, beat} = beat_last[i] ? {burst + 1'b1, 8'd0} : {burst, beat + 1'b1};
      end
    bursts_agree = beat == 8'(dut.writer.beat_loop.index) && beat <= (dut.writer.sending ? 8'(dut.writer.last_beat) : '0);
    if (dut.writer.sending) bursts_agree &= owed[burst] == described(dut.writer.last_beat);
    burst += 3'(dut.writer.sending);
    for (int i = 0; i < 2; i++)
      if (2'(i) < queued) begin
        bursts_agree &= owed[burst] == described(entries[i][3:0]);
        burst += 1'b1;
      end
  end

  always_comb
    if (live) begin
      skid_agrees : assert (beats_agree && beat_present != 2'b10);
      order_agrees : assert (bursts_agree && burst == count && count_q <= 3'(OWED));
      order_is_whole : assert (queued != 2'd3 && dut.writer.data_order.stored_q == (queued != '0) && dut.writer.data_order.write_q == (head ^ queued[0]));
      piece_agrees : assert (piece == sent_q % (1 << PIECE_BITS) && (piece == '0 || m_axi_wvalid));
      stall_agrees : assert (!aw_stalled_q || m_axi_awvalid);
      slots_agree : assert (dut.writer.data.write_odd_q == (dut.writer.data.read_odd_q ^ (beat_present == 2'b01)));
    end
endmodule
