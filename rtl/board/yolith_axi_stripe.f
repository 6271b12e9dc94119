board/stripe/yolith_stripe_address.sv
board/stripe/yolith_stripe_read.sv
board/stripe/yolith_stripe_write.sv
board/stripe/yolith_axi_stripe.sv
