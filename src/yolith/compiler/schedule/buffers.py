"""Stage 2: chooses the maps that should stay in the local RAM, and the size of each one's circular buffer.

A map that stays on chip saves the memory port one write and every read. A small map asks for a buffer that holds it
whole. A large one asks for a buffer of a few blocks of rows, which wraps: its producer and its consumers then have to
advance together, in short blocks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil, sqrt

from yolith.compiler.circular_buffer import MapGroup, buffer_size, local_words
from yolith.compiler.parameters import Parameters
from yolith.compiler.schedule.jobs import Job, Workload
from yolith.hardware import isa
from yolith.hardware.layout import WORD

SHORTENINGS = 1, 1 / sqrt(2), 1 / 2  # To fit a buffer into the next smaller size, blocks may shrink by up to a half.


@dataclass(frozen=True, eq=False)
class Candidate:
    """A group of maps that could stay on chip."""

    group: MapGroup
    producers: list[Job]
    users: list[Job]  # the producers, and the jobs that read the maps
    saved_bytes: int  # that would otherwise pass through the memory port
    lifetime: float  # the cycles from the first write to the last read, if the jobs ran one after another


@dataclass(frozen=True)
class Request:
    """A candidate that asks for a circular buffer. It gets one if there is room when its first row is written."""

    candidate: Candidate
    size: int  # in words
    most_rows: dict[Job, int]  # that a block of each user may have; empty unless the buffer wraps

    @property
    def capacity(self) -> int:
        """The rows that the buffer holds."""
        return self.size // self.candidate.group.row_words


def find_candidates(workload: Workload, groups: Sequence[MapGroup]) -> list[Candidate]:
    producer_of = {name: job for job in workload.jobs for name in job.operation.names}
    elapsed = [0, *accumulate(job.cycles for job in workload.jobs)]
    candidates = []
    for group in groups:
        if group.row_words >> isa.BITS["out_row_pitch0"]:  # An instruction could not hold the distance between rows.
            continue
        producers = list(dict.fromkeys(producer_of[name] for name in group.planes))
        consumers = dict.fromkeys(job for producer in producers for job in producer.consumers)
        reads = [(job, each.name) for job in consumers for each in job.inputs if each.name in group.planes]
        users = list(dict.fromkeys([*producers, *(job for job, _ in reads)]))
        planes = sum(group.planes.values()) + sum(group.planes[name] for _, name in reads)
        lifetime = elapsed[max(job.number for job in users) + 1] - elapsed[min(job.number for job in users)]
        candidates.append(Candidate(group, producers, users, planes * group.height * group.width * WORD, lifetime))
    return candidates


class BufferSizes:
    """Makes the requests that one set of parameters leads to."""

    def __init__(self, workload: Workload, parameters: Parameters, may_wrap: bool) -> None:
        self._workload, self._parameters, self._may_wrap = workload, parameters, may_wrap
        self._ram_words = local_words(workload.target)
        # The parameters are for two engines. One alone works on half as many buffers at a time, so each may be twice as
        # large, and its consumers need half the slack.
        self._spread = len(workload.engines) / 2

    def request(self, candidate: Candidate) -> Request | None:
        group, parameters = candidate.group, self._parameters
        whole = buffer_size(group.height * group.row_words, self._workload.target)
        share = whole / self._ram_words
        if self._may_wrap and share > parameters.whole_share and (request := self._wrapping(candidate, whole)):
            return request
        if share <= 1 and candidate.saved_bytes / candidate.lifetime >= parameters.ram_price * share:
            return Request(candidate, whole, {})
        return None

    def _wrapping(self, candidate: Candidate, whole: int) -> Request | None:
        """A buffer that is smaller than `whole`. Blocks are shortened for it only if the whole maps are too large."""
        largest = self._parameters.wrapping_share * self._ram_words / self._spread
        useful_words = min(self._ram_words, self._parameters.useful_ram_words)
        numbers = [job.number for job in candidate.users]
        jobs = self._workload.jobs[min(numbers) : max(numbers) + 1]
        for shortening in SHORTENINGS if whole > largest else SHORTENINGS[:1]:
            block_words = shortening * self._parameters.block_ram_share * useful_words / self._spread
            # No block is made so short that the array would wait for its weights.
            rows = {job: max(int(block_words / job.row_words), job.best_plan.fewest_rows) for job in jobs}
            size = buffer_size(self._live_rows(candidate, rows) * candidate.group.row_words, self._workload.target)
            if size < whole and size <= largest:
                return Request(candidate, size, {job: rows[job] for job in candidate.users})
        return None

    def _live_rows(self, candidate: Candidate, rows: dict[Job, int]) -> int:
        """The rows from the oldest that the last consumer still needs to the end of the block that is being written.

        `rows` has the block size of each job from the first producer to the last consumer. Each of those jobs runs
        behind the ones that it reads, by its blocks and by the rows that its kernel reaches below its own.
        """
        leader, *others = rows
        lags = {leader: 0.0}  # behind the first producer, as a share of the height
        for job in others:
            earlier = [lags[each.producer] for each in job.inputs if each.producer in lags]
            if earlier or job in candidate.producers:
                axis = job.operation.rows
                reach = (axis.kernel - 1 - axis.before) / axis.inputs
                slack = self._parameters.consumer_lag * self._spread * rows[job] / job.height
                lags[job] = max(earlier, default=0) + slack + reach
        behind = max(lags[job] * candidate.group.height + job.operation.rows.before for job in candidate.users)
        return ceil(max(behind, rows[leader])) + rows[leader]
