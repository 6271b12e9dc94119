`default_nettype none

// Computes p = c + a0 * b0, or with two TERMS p = c + a0 * b0 + a1 * b1, for each of two lanes. All values are signed.
// Each lane has a DSP slice for each term. With a DSP_RATE of 2 the lanes share their slices, which run on `clk2x`.
// Latency: yolith_pkg::DSP_LATENCY + TERMS - 1 cycles of `clk` from term 0, at either rate.
// Term 1 is sampled a cycle after term 0, and `c` is sampled DSP_LATENCY - DSP_ADDEND_LATENCY cycles after term 0. Both
// should come straight from registers, since they have only half a cycle to reach a shared slice.
module yolith_multiply_add #(
    parameter int TERMS    = 1,
    parameter int DSP_RATE = 1
) (
    input  wire                   clk,
    input  wire                   clk2x,
    input  wire                   rst,
    input  wire  [TERMS*2*25-1:0] a,  // from the lowest bits: term 0 of lane 0, term 0 of lane 1, and then term 1
    input  wire  [TERMS*2*18-1:0] b,
    input  wire  [2*48-1:0]       c,
    output logic [2*48-1:0]       p
);
  genvar lane, k;
  generate
    if (TERMS != 1 && TERMS != 2) begin : g_check
      $error("TERMS must be 1 or 2");
    end

    if (DSP_RATE == 1) begin : g_single
      for (lane = 0; lane < 2; lane++) begin : g_lane
        for (k = 0; k < TERMS; k++) begin : g_term
          logic [47:0] cascade_in, cascade_out, total;
          if (k == 0) begin : g_first
            assign cascade_in = '0;
          end else begin : g_next
            assign cascade_in = g_term[k-1].cascade_out;
          end
          yolith_dsp #(.CASCADE(k != 0)) dsp (
              .clk, .load_a(1'b1), .load_d(1'b1), .takes_d(1'b0), .a(a[25*(2*k+lane)+:25]), .d(25'd0), .b(b[18*(2*k+lane)+:18]),
              .c(k == 0 ? c[48*lane+:48] : 48'd0), .cascade_in, .p(total), .cascade_out
          );
        end
        assign p[48*lane+:48] = g_term[TERMS-1].total;
      end
    end else begin : g_double
      logic second_half;
      yolith_phase phase (.clk, .clk2x, .rst, .second_half);

      // A slice takes lane 0's `a` in its A register and lane 1's in its D register, and passes on one or the other.
      for (k = 0; k < TERMS; k++) begin : g_term
        logic [47:0] cascade_in, cascade_out, total;
        logic [49:0] a_q;
        logic [17:0] b_now;
        logic takes_d;
        if (k == 0) begin : g_first
          logic [35:0] b_q;
          always_ff @(posedge clk) {a_q, b_q} <= {a[49:0], b[35:0]};
          assign {cascade_in, takes_d, b_now} = {48'd0, second_half, second_half ? b_q[35:18] : b_q[17:0]};
        end else begin : g_next  // the cascade puts it half a cycle behind the first
          always_ff @(posedge clk2x) {a_q, takes_d, b_now} <= {a[50*k+:50], second_half, second_half ? b[36*k+18+:18] : b[36*k+:18]};
          assign cascade_in = g_term[k-1].cascade_out;
        end
        yolith_dsp #(.CASCADE(k != 0), .ALTERNATES(1'b1)) dsp (
            .clk(clk2x), .load_a(1'b1), .load_d(1'b1), .takes_d, .a(a_q[24:0]), .d(a_q[49:25]), .b(b_now),
            .c(k != 0 ? 48'd0 : second_half ? c[95:48] : c[47:0]), .cascade_in, .p(total), .cascade_out
        );
      end

      // Lane 1's result is `late` as `clk` rises, and lane 0's was half a cycle before.
      logic [47:0] late, early_q;
      yolith_delay #(.WIDTH(48), .CYCLES(TERMS - 1)) align (.clk(clk2x), .rst(1'b0), .in(g_term[TERMS-1].total), .out(late));
      always_ff @(posedge clk2x) early_q <= late;
      always_ff @(posedge clk) p <= {late, early_q};
    end
  endgenerate
endmodule

`default_nettype wire
