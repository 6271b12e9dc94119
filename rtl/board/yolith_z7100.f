board/yolith_synchronizer.sv
board/yolith_irq_crossing.sv
board/yolith_z7100.v
