`default_nettype none

// Converts the camera's pins into tokens, and hands them to the core's clock. A pixel is two bytes while HREF is high,
// red first. Either edge of VSYNC is a token, so its polarity does not matter. Assumes that VSYNC never moves within a
// line or in the cycle after one, and that `pclk` is less than twice as fast as `clk`; else the frame counts as torn.
module yolith_dvp_receiver (
    input  wire         async_rst,
    input  wire         pclk,
    input  wire         vsync,
    input  wire         href,
    input  wire  [7:0]  data,
    input  wire         clk,
    output logic        token_valid,
    output logic [17:0] token  // a kind, and a pixel
);
  (* IOB = "TRUE" *) logic [7:0] data_q;
  (* IOB = "TRUE" *) logic vsync_q, href_q;
  logic [15:0] pixel_q;
  logic [1:0] kind_q;
  logic last_vsync_q, last_href_q, half_q, valid_q;

  always_ff @(posedge pclk) begin
    {vsync_q, href_q, data_q} <= {vsync, href, data};
    {last_vsync_q, last_href_q} <= {vsync_q, href_q};
    half_q <= href_q && !half_q;
    pixel_q <= {pixel_q[7:0], data_q};
    valid_q <= vsync_q != last_vsync_q || (href_q ? half_q : last_href_q);
    if (vsync_q != last_vsync_q) kind_q <= yolith_board_pkg::TOKEN_VSYNC;
    else if (href_q) kind_q <= yolith_board_pkg::TOKEN_PIXEL;
    else kind_q <= half_q ? yolith_board_pkg::TOKEN_ODD_LINE_END : yolith_board_pkg::TOKEN_LINE_END;
  end

  yolith_async_fifo #(.WIDTH(18)) crossing (
      .async_rst, .in_clk(pclk), .in_valid(valid_q), .in_room(), .in_data({kind_q, pixel_q}),
      .out_clk(clk), .out_valid(token_valid), .out_data(token)
  );

`ifdef YOLITH_ASSERTIONS
  // A `pclk` that is too fast overflows the FIFO, which checks that itself.
  always @(posedge pclk)
    if (vsync_q != last_vsync_q) assert (!href_q && !last_href_q) else $fatal(1, "%m: VSYNC moved within a line");
`endif
endmodule

`default_nettype wire
