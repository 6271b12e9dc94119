"""The timing model's account of the memory port, which all engines share."""


class MemoryPort:
    """Time is cut into periods of equal length. Each has so many cycles in which the port is still free."""

    def __init__(self, period: int) -> None:
        self._period = period
        self._free: list[float] = []

    def copy(self) -> "MemoryPort":
        other = MemoryPort(self._period)
        other._free = self._free.copy()
        return other

    def overrun(self, cycles: float, start: float, end: float) -> float:
        """How many of a transfer's cycles would not fit between `start` and `end`."""
        first, last = self._periods(start, end)
        missing = cycles - sum(self._free[first : last + 1])
        return missing if missing > 0 else 0

    def book(self, cycles: float, start: float, end: float) -> float:
        """Spreads a transfer evenly from `start` to `end`, and later where there is no room.

        Returns the cycles by which it finishes after `end`.
        """
        free, (first, last) = self._free, self._periods(start, end)
        share, owed = cycles / (last + 1 - first), 0.0
        for index in range(first, last + 1):
            owed += share - free[index]
            if owed > 0:
                free[index] = 0
            else:
                free[index], owed = -owed, 0.0
        while owed > 0:
            last += 1
            if last == len(free):
                free.append(self._period)
            owed -= free[last]
            if owed <= 0:
                free[last] = -owed
                return (last + 1) * self._period + owed - end
            free[last] = 0
        return 0

    def _periods(self, start: float, end: float) -> tuple[int, int]:
        """The first and the last period that this time touches."""
        last = int(end / self._period)
        if last >= len(self._free):
            self._free += [self._period] * (last + 1 - len(self._free))
        return int(start / self._period) if start > 0 else 0, last
