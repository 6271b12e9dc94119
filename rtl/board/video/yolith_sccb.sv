`default_nettype none

// Puts the camera's 8-bit registers on the bus, one to a word: each access is one SCCB transaction. A bit lasts
// 4 DIVISOR cycles. An access that the camera does not acknowledge is refused. Assumes that it never stretches SCL.
module yolith_sccb #(
    parameter int         DIVISOR = 250,
    parameter logic [6:0] DEVICE  = 7'h3C  // the camera's address
) (
    input wire clk,
    input wire rst,

    input  wire                             start,  // the bus, as `yolith_bus` describes it
    input  wire yolith_board_pkg::request_t request,
    output logic                            done,
    output yolith_board_pkg::response_t     response,

    output logic scl,
    input  wire  sda_in,
    output logic sda_low  // open drain: pull SDA down while this is high
);
  localparam int BITS = $clog2(DIVISOR);
  localparam logic [2:0] IDLE = 3'd0, OPEN = 3'd1, BYTES = 3'd2, CLOSE = 3'd3, REST = 3'd4;
  generate
    if (DIVISOR < 2) begin : g_check
      $error("DIVISOR must be 2 or more: a quarter of a bit must last two cycles");
    end
  endgenerate

  logic [BITS-1:0] wait_q;
  logic [35:0] bits_q;  // each byte is followed by a released ninth bit
  logic [15:0] register;
  logic [7:0] received_q;
  logic [3:0] bit_q;
  logic [2:0] state_q;
  logic [1:0] quarter_q, bytes_left_q;
  logic reading_q, refused_q, sda, tick;

  yolith_synchronizer synchronizer (.clk, .in(sda_in), .out(sda));

  assign register = request.address[17:2];
  assign tick = state_q != IDLE && wait_q == '0;
  assign response = {refused_q, 24'd0, received_q};

  // SDA moves in a bit's second quarter, and SCL is high for its last two.
  always_ff @(posedge clk) begin
    if (tick && quarter_q == 2'd0 && (state_q == BYTES || state_q == CLOSE)) scl <= 1'b0;
    if (tick && quarter_q == 2'd1) sda_low <= state_q == BYTES ? !bits_q[35] : state_q != REST;
    if (tick && quarter_q == 2'd2) scl <= 1'b1;
    if (rst) {scl, sda_low} <= 2'b10;
  end

  always_ff @(posedge clk) begin
    done   <= 1'b0;
    wait_q <= state_q == IDLE || tick ? BITS'(DIVISOR - 1) : wait_q - 1'b1;
    if (tick) quarter_q <= quarter_q + 1'b1;
    if (start) begin
      bits_q <= {DEVICE, 2'b01, register[15:8], 1'b1, register[7:0], 1'b1, request.data[7:0], 1'b1};
      {state_q, bytes_left_q, reading_q, refused_q} <= {OPEN, request.write ? 2'd3 : 2'd2, 2'b00};
    end
    if (tick && quarter_q == 2'd3) begin
      case (state_q)
        OPEN: {state_q, bit_q} <= {BYTES, 4'd0};
        BYTES: begin
          bits_q <= bits_q << 1;
          bit_q  <= bit_q + 1'b1;
          if (bit_q != 4'd8) begin
            received_q <= {received_q[6:0], sda};
          end else begin
            {bit_q, bytes_left_q} <= {4'd0, bytes_left_q - 1'b1};
            if (sda && !(reading_q && bytes_left_q == '0)) refused_q <= 1'b1;
            if (bytes_left_q == '0) state_q <= CLOSE;
          end
        end
        CLOSE: state_q <= REST;
        default:
        if (request.write || reading_q) begin
          {state_q, done} <= {IDLE, 1'b1};
        end else begin  // SCCB has no repeated start, so a read is a second transaction
          {state_q, bytes_left_q, reading_q, bits_q} <= {OPEN, 2'd1, 1'b1, DEVICE, {29{1'b1}}};
        end
      endcase
    end
    if (rst) {state_q, quarter_q, done} <= {IDLE, 3'd0};
  end

`ifdef YOLITH_ASSERTIONS
  // SCL is not read back. A camera that held it low would be late with its bit, and so move SDA while `scl` is high.
  logic last_sda_q;

  always @(posedge clk) begin
    last_sda_q <= sda_in;
    if (!rst && state_q == BYTES && quarter_q == 2'd3)
      assert (sda_in == last_sda_q) else $fatal(1, "%m: SDA moved while SCL was high, as if the camera stretched SCL");
  end
`endif
endmodule

`default_nettype wire
