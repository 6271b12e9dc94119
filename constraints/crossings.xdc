# This bounds the delay to every synchroniser's first flip-flop. The bound is shorter than any clock's period here, so
# Gray-coded bits arrive in order. No clocks are declared asynchronous to each other. That would override this bound and
# those of the IP, and would hide a crossing with no synchroniser, which as it is fails timing.
set_max_delay -datapath_only -from [all_clocks] -to [get_pins -hierarchical -filter {NAME =~ */metastable_q_reg/D}] 2.5
