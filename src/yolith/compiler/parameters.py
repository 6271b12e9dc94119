"""Every fitted number of the compiler. `make tune` fits them again, and writes the new values into this file.

The compiler's other numbers are facts of the Verilog (see `latencies`), or say how long it searches (see
`schedule.search`). The parameters are shares and ratios wherever they can be, so that they carry over to other targets.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # The timing model. These three are fitted to the RTL's cycles, and the rest to the model's.

    # A burst waits behind other bursts for this many times the memory's latency.
    queueing: float = 1.0
    # While two engines share the memory port, the loader loses this many cycles for each that its input takes there.
    read_stall: float = 0.26
    # Likewise, the drain loses this many for each cycle that its output and its residual take there.
    write_stall: float = 0.192

    # Strips and bands

    # A band should have about this many pixels: a shorter one starts sooner, and a longer one hides its weights better.
    band_pixels: int = 128
    # A band of that size, or fewer strips, is preferred if it costs no more than this share of the cycles.
    tie: float = 0.01
    # When strips are chosen, an engine counts on this share of the memory port, since the port has other users.
    strip_memory_share: float = 0.667
    # A block is made tall enough that weights which do not fit the cache take at most this share of the memory port.
    weight_memory_share: float = 0.4

    # Buffers in the local RAM

    # A map is kept whole, and its buffer never wraps, if it takes no more than this share of the local RAM.
    whole_share: float = 0.125
    # A buffer that wraps may take at most this share of the local RAM.
    wrapping_share: float = 0.25
    # The output of one block takes this share of the local RAM, if it passes through a buffer that wraps.
    block_ram_share: float = 0.1
    # A local RAM of more words than this does not make such a block larger. The rest of it holds more maps instead.
    useful_ram_words: int = 32768
    # A buffer that wraps has room for each consumer to run this many of its own blocks behind its producer.
    consumer_lag: float = 1.3
    # A whole map that filled the local RAM would have to save the memory port this many bytes in each cycle of its
    # life. A smaller map has to save less in proportion.
    ram_price: float = 4.5

    # Blocks

    # A block takes this many times the cycles at which the frame's blocks would just fill the instruction RAM.
    block_length: float = 1.5
    # Room for more instructions than this does not make a block shorter, since weights would be fetched too often.
    useful_instructions: int = 1024
    # If the program is still too long, blocks grow by this share more than the excess, since some cannot grow at all.
    growth_margin: float = 0.1
    # A job is cut into at least this many blocks, so that its consumers can start before it ends.
    fewest_blocks: int = 3
    # The same, in a schedule that runs layer by layer, where no other job can fill the gap between two layers.
    layer_blocks: int = 4
    # If a block would take the slower engine this many times the usual cycles, that engine takes the job's last rows.
    long_block: float = 2.5
    # Two engines do not share a job if fetching its weights once takes more than this share of the job's cycles.
    sharing_limit: float = 0.5

    # The choice of the next block. A price is counted as wasted time.

    # The price of one cycle of the memory port, in cycles of an engine.
    memory_price: float = 0.2
    # The price of filling the whole instruction RAM, as a share of the frame's cycles.
    instruction_price: float = 0.02
    # The price of a block whose consumer already has a block of input to spare, as a share of the block's cycles.
    backlog_price: float = 0.1
    # The price of passing over one unfinished job that comes earlier in the graph, as a share of the block's cycles.
    overtaking_price: float = 0.007
    # The share of a block's cycles that counts as gained each time its engine's advantage for the job doubles.
    advantage_bonus: float = 0.1


FITTED = Parameters()
