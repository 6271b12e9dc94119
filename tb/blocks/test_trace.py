"""The counters that an engine logs for each instruction."""

from collections import Counter, defaultdict

from tb.blocks.script import Script
from tb.blocks.words import STRUCTS, encode
from yolith.hardware.registers import Trace

DEPTH = 16
TIMES = {
    "load_start": Trace.LOAD_START,
    "load_end": Trace.LOAD_END,
    "compute_start": Trace.COMPUTE_START,
    "compute_end": Trace.COMPUTE_END,
    "retired": Trace.RETIRED,
}
COUNTS = {
    "load_end": [Trace.INPUT_WORDS],
    "compute_end": [Trace.BUSY, *(each for each in Trace if each.name.startswith("WAIT")), Trace.WEIGHT_BEATS],
    "drain_end": [Trace.SIDE_WORDS, Trace.OUTPUT_WORDS],
}
TRAFFIC = ("input_word", "weight_beat", "side_word", "output_word")


def cause(activity, loading):
    """The one column that a cycle counts towards."""
    if activity["busy"]:
        return Trace.BUSY
    if activity["wants_input"]:
        return Trace.WAIT_INPUT if loading else Trace.WAIT_DEPENDENCY
    if activity["wants_output"]:
        return Trace.WAIT_OUTPUT
    return Trace.WAIT_WEIGHTS if activity["wants_weights"] else None


def test_trace(play, rng):
    """Two frames, since `clear` must start every column and counter again. An event is stamped a cycle late."""
    script, cycle, events = Script(), 0, {*TIMES, *COUNTS}
    for count in (DEPTH, 3):
        script.pulse(cycle, clear=1, activity=0, retired=0)
        logs, totals, seen = defaultdict(list), Counter(), Counter()
        while min(seen[event] for event in events) < count:
            cycle += 1
            activity = {name: rng.random() < 0.5 for name in STRUCTS["activity_t"]}
            activity |= {event: seen[event] < count and rng.random() < 0.06 for event in sorted(events)}
            loading = seen["load_start"] - seen["compute_end"]
            activity["load_start"] &= loading < 2
            activity["compute_end"] &= loading > 0
            totals.update(
                [cause(activity, loading), *(Trace[f"{name.upper()}S"] for name in TRAFFIC if activity[name])]
            )
            for event in filter(activity.get, events):
                seen[event] += 1
                for column in COUNTS.get(event, []):
                    logs[column].append(totals[column])
                if event in TIMES:
                    logs[TIMES[event]].append(2**31 + cycle + 1)
            script.pulse(cycle, retired=activity.pop("retired"), activity=encode("activity_t", **activity))
            script.drive(cycle + 1, cycles=2**31 + cycle + 1)
        cycle += 2
        for index in range(count):
            for column in Trace:
                script.drive(cycle, read_index=index, read_column=column)
                script.expect(cycle + 3, read_data=logs[column][index])
                cycle += 3
    play("yolith_trace", {"DEPTH": DEPTH}, script)
