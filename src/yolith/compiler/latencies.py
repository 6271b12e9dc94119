"""The Verilog's timing and buffers, as the compiler knows them. Each number is counted from the RTL, not fitted."""

BURST_BEATS = 16  # The longest burst. A unit asks for no data while its buffer has less room than this.
QUEUE_DEPTH = 8  # The instructions that an engine holds, and for which its units can work ahead.
SCALE_SLOTS = 4  # The output planes whose sums may be waiting for the drain at one time.

PASS_OVERHEAD = 3  # The cycles that loading a pass's weights takes, beyond one for each beat.
SHORTEST_PASS = 5  # The cycles before the accumulator can add to the same pixel again.
PLANE_OVERHEAD = 2  # The cycles for which the drain pauses between two planes.
ROW_OVERHEAD = 4  # The cycles for which the row buffer's writer pauses between two rows.

_ARRAY_LATENCY = 22  # from a pixel's address in the row buffer until its sums are offered to the drain
_DRAIN_LATENCY = 22  # from there until they are an output word
_REQUEST_LATENCY = 12  # from an address generator to the pins: 3 in it, 2 to cut a burst, 3 to steer, 4 to arbitrate
_WAIT_LATENCY = 3  # from an instruction's retiring until a unit that waits for it sees its own instruction
_FIFO_LATENCY = 4  # through a stream's FIFO and the registers round it

READ_OVERHEAD = _WAIT_LATENCY + _REQUEST_LATENCY + BURST_BEATS + 2 * _FIFO_LATENCY
"""The cycles from when an input is complete until the row buffer starts to fill, without memory's latency."""

WRITE_OVERHEAD = _ARRAY_LATENCY + _DRAIN_LATENCY + _FIFO_LATENCY + _REQUEST_LATENCY + BURST_BEATS
"""The cycles from an instruction's last pixel until it retires, without the drain's backlog and memory's latency."""
