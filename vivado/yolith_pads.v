`default_nettype none

// What `yolith_k325t` leaves to the board, in Xilinx's primitives: its clocks, made from 200 MHz, and its pads.
// The core's clock is the fastest that 300 MHz divides into without exceeding CLOCK_MHZ. Its second clock comes from the
// same MMCM by a whole divisor too, so that their edges coincide.
module yolith_pads #(
    parameter integer CLOCK_MHZ = 100
) (
    input  wire sys_clk_p,
    input  wire sys_clk_n,
    input  wire resetn,
    input  wire uart_rx,
    output wire uart_tx,

    output wire       cam_xclk,
    input  wire       cam_pclk,
    input  wire       cam_vsync,
    input  wire       cam_href,
    input  wire [7:0] cam_data,
    output wire       cam_reset_n,
    output wire       cam_power_down,
    output wire       cam_scl,
    inout  wire       cam_sda,

    output wire       lcd_dclk,
    output wire       lcd_hsync_n,
    output wire       lcd_vsync_n,
    output wire       lcd_de,
    output wire [4:0] lcd_red,
    output wire [5:0] lcd_green,
    output wire [4:0] lcd_blue
);
  localparam integer DIVISOR = (300 + CLOCK_MHZ - 1) / CLOCK_MHZ;
  wire reference, feedback, locked, core_raw, fast_raw, camera_raw, lcd_raw, clk, clk2x, camera_clk, lcd_clk, sda_low;

  IBUFDS reference_pad (.I(sys_clk_p), .IB(sys_clk_n), .O(reference));

  // 24 MHz for the camera, and 6.38 MHz for the panel.
  MMCME2_BASE #(
      .CLKIN1_PERIOD(5.0), .CLKFBOUT_MULT_F(3.0), .CLKOUT0_DIVIDE_F(2.0 * DIVISOR), .CLKOUT1_DIVIDE(25), .CLKOUT2_DIVIDE(94),
      .CLKOUT3_DIVIDE(DIVISOR)
  ) clocks (
      .CLKIN1(reference), .CLKFBIN(feedback), .CLKFBOUT(feedback), .RST(1'b0), .PWRDWN(1'b0), .LOCKED(locked),
      .CLKOUT0(core_raw), .CLKOUT1(camera_raw), .CLKOUT2(lcd_raw), .CLKOUT3(fast_raw)
  );
  BUFG core_buffer (.I(core_raw), .O(clk));
  BUFG fast_buffer (.I(fast_raw), .O(clk2x));
  BUFG camera_buffer (.I(camera_raw), .O(camera_clk));
  BUFG lcd_buffer (.I(lcd_raw), .O(lcd_clk));

  ODDR camera_clock_pad (.C(camera_clk), .CE(1'b1), .D1(1'b1), .D2(1'b0), .R(1'b0), .S(1'b0), .Q(cam_xclk));
  ODDR inverted_lcd_clock_pad (.C(lcd_clk), .CE(1'b1), .D1(1'b0), .D2(1'b1), .R(1'b0), .S(1'b0), .Q(lcd_dclk));
  assign cam_sda = sda_low ? 1'b0 : 1'bz;

  yolith_k325t #(.CLOCK_HZ(300000000 / DIVISOR)) system (
      .clk(clk), .clk2x(clk2x), .rst(!resetn || !locked), .uart_rx(uart_rx), .uart_tx(uart_tx),
      .cam_pclk(cam_pclk), .cam_vsync(cam_vsync), .cam_href(cam_href), .cam_data(cam_data),
      .cam_reset_n(cam_reset_n), .cam_power_down(cam_power_down),
      .cam_scl(cam_scl), .cam_sda_in(cam_sda), .cam_sda_low(sda_low),
      .lcd_clk(lcd_clk), .lcd_hsync_n(lcd_hsync_n), .lcd_vsync_n(lcd_vsync_n), .lcd_de(lcd_de),
      .lcd_red(lcd_red), .lcd_green(lcd_green), .lcd_blue(lcd_blue)
  );
endmodule

`default_nettype wire
