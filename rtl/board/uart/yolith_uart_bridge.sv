`default_nettype none

// Carries out the host's requests on the bus, as docs/standalone.md describes them. Nothing is written until the whole
// frame has passed its CRC. A write with the sequence number of the last good request is a retry whose reply was lost:
// it is answered again and not done again. Bytes that arrive while a request is being served are ignored.
module yolith_uart_bridge #(
    parameter int DIVISOR = 109  // the clock cycles in one bit on the line
) (
    input  wire  clk,
    input  wire  rst,
    input  wire  rx,
    output logic tx,

    output logic                             valid,  // starts one access; `request` is held until `done`, which brings `response`
    output yolith_board_pkg::request_t       request,
    input  wire                              done,
    input  wire yolith_board_pkg::response_t response
);
  localparam logic [2:0] RECEIVE = 3'd0, FETCH = 3'd1, FETCHED = 3'd2, ACCESS = 3'd3, SEND = 3'd4, NEXT = 3'd5, ANSWER = 3'd6;
  localparam logic [7:0] READ = 8'd0, WRITE = 8'd1;
  localparam logic [15:0] OKAY = 16'd0, REFUSED = 16'd1, DAMAGED = 16'd2;

  logic [31:0] word, payload, address_q, data_q, reply;
  logic [15:0] sequence_q, served_q;
  logic [8:0] words_q;
  logic [7:0] operation_q, last_q, index_q, rx_data, tx_data;
  logic [2:0] state_q;
  logic rx_valid, tx_valid, tx_ready, word_valid, ended, intact, good, reply_ready, has_served_q, refused_q, damaged_q;
  logic whole_q, retry_q;  // these may lag the last word, since the frame's end comes a byte later

  yolith_uart_rx #(.DIVISOR(DIVISOR)) receiver (.clk, .rst, .rx, .valid(rx_valid), .data(rx_data));

  yolith_slip_rx unframe (
      .clk, .rst(rst || state_q != RECEIVE), .byte_valid(rx_valid), .byte_data(rx_data), .word_valid, .word, .ended, .intact
  );

  yolith_ram #(.WIDTH(32), .DEPTH(512)) buffer (
      .clk, .write(word_valid), .write_address(words_q - 9'd2), .write_data(word),
      .read_address({1'b0, index_q}), .read_data(payload)
  );

  assign good = intact && whole_q;
  assign valid = state_q == ACCESS;
  assign request = {operation_q == WRITE, address_q, payload};
  assign reply = state_q == SEND ? data_q : {damaged_q ? DAMAGED : refused_q ? REFUSED : OKAY, sequence_q};

  always_ff @(posedge clk) begin
    whole_q <= operation_q == WRITE ? words_q == 9'(last_q) + 9'd4 : operation_q == READ && words_q == 9'd3;
    retry_q <= operation_q == WRITE && has_served_q && sequence_q == served_q;
    if (word_valid && words_q != '1) words_q <= words_q + 1'b1;
    if (word_valid && words_q == 9'd0) {operation_q, last_q, sequence_q} <= word;
    if (word_valid && words_q == 9'd1) address_q <= word;

    case (state_q)
      RECEIVE:
      if (ended) begin
        {words_q, index_q, damaged_q, state_q} <= {17'd0, !good, ANSWER};
        if (good && !retry_q) {has_served_q, served_q, refused_q, state_q} <= {1'b1, sequence_q, 1'b0, FETCH};
      end
      FETCH: state_q <= FETCHED;
      FETCHED: state_q <= ACCESS;
      ACCESS:
      if (done) begin
        data_q <= response.refused ? '0 : response.data;
        refused_q <= refused_q || response.refused;
        state_q <= operation_q == WRITE ? NEXT : SEND;
      end
      SEND: if (reply_ready) state_q <= NEXT;
      NEXT: {index_q, address_q, state_q} <= {index_q + 1'b1, address_q + 32'd4, index_q == last_q ? ANSWER : FETCH};
      default: if (reply_ready) state_q <= RECEIVE;
    endcase
    if (rst) {state_q, words_q, has_served_q, sequence_q} <= {RECEIVE, 26'd0};
  end

  yolith_slip_tx frame (
      .clk, .rst, .word_valid(state_q == SEND || state_q == ANSWER), .word_ready(reply_ready), .word(reply),
      .last(state_q == ANSWER), .byte_valid(tx_valid), .byte_ready(tx_ready), .byte_data(tx_data)
  );

  yolith_uart_tx #(.DIVISOR(DIVISOR)) transmitter (.clk, .rst, .valid(tx_valid), .ready(tx_ready), .data(tx_data), .tx);
endmodule

`default_nettype wire
