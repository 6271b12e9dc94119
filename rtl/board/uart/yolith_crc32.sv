`default_nettype none

// The CRC-32 of Ethernet and zlib, a byte at a time. `crc` covers the bytes since `clear`. Latency: 1 cycle.
module yolith_crc32 (
    input  wire         clk,
    input  wire         clear,
    input  wire         valid,
    input  wire  [7:0]  data,
    output logic [31:0] crc
);
  localparam logic [31:0] POLYNOMIAL = 32'hEDB8_8320;

  function automatic logic [31:0] divided(input logic [31:0] remainder);
    divided = remainder;
    for (int i = 0; i < 8; i++) divided = (divided >> 1) ^ ({32{divided[0]}} & POLYNOMIAL);
  endfunction

  always_ff @(posedge clk) begin
    if (clear) crc <= '0;
    else if (valid) crc <= ~divided(~crc ^ 32'(data));
  end
endmodule

`default_nettype wire
