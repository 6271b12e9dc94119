board/yolith_z7020.v
