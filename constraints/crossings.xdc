# Every synchroniser's first flip-flop. The bound is under any clock's period here, so Gray-coded bits arrive in order.
# No clocks are declared asynchronous to each other: that would override this and the IP's own bounds, and would hide a
# crossing that has no synchroniser, which now fails timing.
set_max_delay -datapath_only -from [all_clocks] -to [get_pins -hierarchical -filter {NAME =~ */metastable_q_reg/D}] 2.5
