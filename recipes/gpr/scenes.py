"""Random simulated scans with their labels, from any radar: lengths are in the picture's own rows and columns.

It is a ray model. Each scatterer returns the pulse after its two-way time, weakened away from the antenna's axis.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from yolith.radar.profile import BScan, Profile
from yolith.training.radar.dice import Dice
from yolith.training.radar.views import Scan

CLASSES = "utility", "cavity", "rebar"
UTILITY, CAVITY, REBAR = range(3)
ROWS, COLUMNS = 224, 336
EDGE = 0.27  # of its apex's strength, where a hyperbola's box ends

type Floats = NDArray[np.floating]
type Box = tuple[float, float, float, float]


class Radar(NamedTuple):
    period: float  # of the pulse
    surface: float  # the row of time zero
    slope: float  # of a hyperbola's limbs, far from its apex
    beam: float  # the power of the cosine that an echo falls off with


def scene(seed: int) -> Scan:
    dice = Dice(seed)
    ground = _Ground(dice, concrete=dice.chance(0.5))
    if dice.chance(0.88):
        ground.fill()
    grey = _grey(ground, dice, stones=int(dice.integers(0, 120)))
    corners = np.reshape([box for _, box in ground.labels], (-1, 4)).clip(0, [COLUMNS, ROWS] * 2)
    return Scan(grey[..., None], corners, np.array([kind for kind, _ in ground.labels], np.intp))


def bare_scene(seed: int) -> Scan:
    """Stony soil with no target, as most of a survey is. With nothing to outshine them, the gain brings stones up."""
    dice = Dice(seed)
    stones, noise = round(dice.spread(20, 900)), dice.spread(0.01, 0.5)
    grey = _grey(_Ground(dice, concrete=False), dice, stones, noise, raw_share=0.8)
    return Scan(grey[..., None], np.zeros((0, 4)), np.zeros(0, np.intp))


class _Ground:
    """Concrete holds rows of bars and shallow conduits. Soil holds pipes and voids, and now and then a slab."""

    def __init__(self, dice: Dice, concrete: bool) -> None:
        self.dice, self.concrete = dice, concrete
        period = dice.uniform(5.5, 22) if concrete and dice.chance(0.5) else dice.spread(5.5, 22)
        beam = dice.spread(2, 10)
        surface = dice.uniform(0, 45) if dice.chance(0.8 if concrete else 0.5) else -dice.uniform(0, 30)
        self.cover = max(period * dice.spread(0.9, 3.5), period - surface + dice.uniform(0, 30))
        self.cover = min(self.cover, 0.65 * ROWS - surface)
        self.reach = np.tan(np.arccos(EDGE ** (1 / beam)))  # half of a box's width, over its depth, at a slope of 1
        slope = 2 * self.cover * self.reach / (period * dice.spread(2.2, 10)) if concrete else dice.spread(0.6, 3.5)
        self.radar = Radar(period, surface, slope, beam)
        pace = np.exp(dice.uniform(0, 0.25) * dice.wander(COLUMNS, dice.spread(30, 150)))
        self.along = np.cumsum(pace) / pace.mean()
        self.spikes = np.zeros((ROWS, COLUMNS), np.float32)
        self.labels: list[tuple[int, Box]] = []

    def fill(self) -> None:
        dice, (period, surface, _, _) = self.dice, self.radar
        if self.concrete:
            if bars := dice.chance(0.85):
                self._bars()
            for _ in range(dice.pick((0, 0, 1, 1, 2)) if bars else dice.integers(1, 4)):
                shallow = surface > period / 2 and dice.chance(0.7)
                depth = dice.uniform(0.2, 0.8) * self.cover if shallow else self.cover * dice.uniform(1.5, 3)
                self._pipe(depth, self.cover * dice.uniform(0.3, 1) * shallow + period * dice.random())
            return
        for _ in range(dice.integers(1, 5)):
            depth = dice.uniform(max(1.5 * period, period - surface), 0.8 * ROWS - surface)
            if dice.chance(0.7):
                self._pipe(depth, dice.spread(1, 30))
            else:
                self._void(min(depth, 0.65 * ROWS - surface))

    def _bars(self) -> None:
        dice, (period, surface, slope, _) = self.dice, self.radar
        spacing = 2 * self.cover * self.reach / slope * dice.spread(0.55, 1.9)
        sag, uneven = dice.uniform(0, 0.12) * dice.wander(COLUMNS, 150), dice.uniform(0, 0.15)
        first, last = (dice.uniform(0, 0.45) * COLUMNS * dice.chance(0.25) for _ in range(2))
        place = first + spacing * dice.random()
        while place < COLUMNS - last:
            depth = self.cover * (1 + sag[int(place)] + dice.normal(0, uneven / 3))
            if dice.chance(0.93):
                strength = dice.spread(0.6, 1.15)
                self.scatter(place, depth, strength)
                self.scatter(place, 2 * depth, -strength * dice.uniform(0, 0.15))  # between the bar and the surface
                self.labels.append((REBAR, self._box(place, depth, 0, 0.5 * spacing)))
            place += spacing * (1 + dice.normal(0, uneven))
        if surface + 2.5 * self.cover + period < ROWS and dice.chance(0.4):  # the slab's underside
            self.layer(self.cover * dice.uniform(2.2, 5), dice.spread(0.1, 0.5))

    def _pipe(self, depth: float, radius: float) -> None:
        dice, period = self.dice, self.radar.period
        place, rings = dice.uniform(0, COLUMNS), 0 if self.concrete else dice.pick((0, 0, 1, 1, 2, 3))
        gap, strength = period * dice.uniform(0.9, 1.8), dice.spread(0.55, 1.3) * (-1 if self.concrete else dice.sign())
        left, top, right, bottom = self._box(place, depth, radius, 0.45 * ROWS)
        if self._claim(UTILITY, (left, top, right, bottom + rings * gap / 2)):
            for ring in range(rings + 1):
                self.scatter(place, depth + ring * gap, strength * (-dice.uniform(0.3, 0.6)) ** ring, radius)

    def _void(self, depth: float) -> None:
        """A rough roof, and rubble or reverberation below it."""
        dice, (period, surface, slope, _) = self.dice, self.radar
        place, half, height = dice.uniform(0, COLUMNS), dice.spread(16, 70), max(dice.spread(30, 110), 3 * period)
        left, right = np.interp([place - half - 4, place + half + 4], self.along, np.arange(COLUMNS))
        if self._claim(CAVITY, (left, surface + depth - 0.8 * period, right, surface + depth + height + period / 2)):
            count, arch = round(half * height / 25), dice.uniform(0, 0.3) * half
            across = dice.uniform(-1, 1, count) * dice.uniform(0.6, 1, count)
            below = dice.uniform(0, 1, count) * (dice.random(count) < 0.75) * (height - arch * across**2)
            if dice.chance(0.4):
                below = np.round(below / period / 1.1) * period * 1.1
            beam = max(20, 2.6 * ((depth + height / 2) / slope / dice.spread(10, 36)) ** 2)
            before = self.spikes.copy()
            self.scatter(place + across * half, depth + arch * across**2 + below, 1, beam=beam)
            void = self.spikes - before
            self.spikes = before - void * dice.spread(0.8, 1.8) / np.abs(self.echoes(void)).max().clip(0.1)

    def _box(self, place: float, depth: float, radius: float, widest: float) -> Box:
        period, surface, slope, _ = self.radar
        half = min((depth + radius) * self.reach / slope, widest)
        left, right = np.interp([place - half, place + half], self.along, np.arange(COLUMNS))
        limb = np.hypot(depth + radius, half * slope) - radius
        return left, surface + depth - 0.75 * period, right, surface + limb + 0.7 * period

    def _claim(self, kind: int, box: Box) -> bool:
        """Labels a box, unless it lies outside the picture or would hide much of another, or be hidden."""

        def area(*boxes: Box) -> float:
            return float((np.min(boxes, 0)[2:] - np.max(boxes, 0)[:2]).clip(0).prod())

        hidden = any(area(box, other) > 0.35 * min(area(box), area(other)) for _, other in self.labels)
        if free := not hidden and area(box, (0, 0, COLUMNS, ROWS)) > 0.7 * area(box) > 0:
            self.labels.append((kind, box))
        return free

    def scatter(
        self, place: Floats | float, depth: Floats | float, strength: Floats | float, radius: float = 0, beam: float = 0
    ) -> None:
        place, centre, strength = (np.reshape(each, (-1, 1)) for each in (place, depth + radius, strength))
        path = np.hypot((self.along - place) * self.radar.slope, centre)
        self._deposit(path - radius, strength * (centre / path) ** (beam or self.radar.beam))

    def layer(self, depth: float, strength: float, rough: float = 1) -> None:
        dice = self.dice
        bend = rough * self.radar.period * dice.spread(0.03, 0.5) * dice.wander(COLUMNS, dice.spread(60, 300))
        dip = rough * dice.normal(0, 0.08) * dice.chance(0.3) * (self.along - COLUMNS / 2)
        fade = 1 + min(rough, 1) * dice.uniform(0, 0.5) * dice.wander(COLUMNS, dice.spread(30, 200))
        self._deposit((depth + bend + dip)[None], strength * dice.sign() * fade[None])

    def _deposit(self, times: Floats, amplitudes: Floats) -> None:
        """Both are [scatterer, column]. Each spike is shared between the two nearest rows."""
        rows = np.floor(times + self.radar.surface)
        late = times + self.radar.surface - rows
        for step, share in enumerate((1 - late, late)):
            places = ((rows + step).clip(-1, ROWS) + 1) * COLUMNS + np.arange(COLUMNS)
            sums = np.bincount(places.astype(int).ravel(), (share * amplitudes).ravel(), (ROWS + 2) * COLUMNS)
            self.spikes += sums.reshape(-1, COLUMNS)[1:-1]

    def echoes(self, spikes: Floats, phase: float = 0, length: float = 0.45, tail: float = 0) -> Floats:
        """`length` is that of the pulse's envelope, in periods, and `tail` how much the antenna rings."""
        time = np.arange(round(3 * self.radar.period), -round(3 * self.radar.period) - 1, -1) / self.radar.period
        envelope = np.exp(-0.5 * (time / length) ** 2) + tail * np.exp(-((time - 1.2) ** 2))
        pulse = envelope * np.cos(2 * np.pi * time + phase)
        pulse -= envelope * pulse.sum() / envelope.sum()
        return np.asarray(cv2.filter2D(spikes, -1, pulse[:, None], borderType=cv2.BORDER_CONSTANT))


def _grey(ground: _Ground, dice: Dice, stones: int, noise: float = 1, raw_share: float = 0.45) -> NDArray[np.uint8]:
    """Adds what is no target, and processes the record. Targets have a strength near 1."""
    period, surface, slope, _ = ground.radar
    depths = dice.uniform(max(period, -surface), ROWS - surface, stones)
    ground.scatter(dice.uniform(0, COLUMNS, stones), depths, dice.normal(0, dice.spread(0.01, 0.065), stones))
    for _ in range(dice.integers(0, 5)):
        ground.layer(dice.uniform(period, ROWS - surface), dice.spread(0.05, 0.6))
    for _ in range(dice.integers(0, 12) * dice.chance(0.4)):  # the antenna rings
        ground.layer(dice.uniform(period, ROWS - surface), dice.spread(0.03, 0.3), rough=0.1)
    ground.layer(0, dice.spread(0.8, 5), rough=dice.spread(0.02, 0.3))  # the direct wave
    grain = np.clip(period / slope * dice.spread(0.3, 2), 2, 60)
    speckle = dice.field((ROWS, COLUMNS), (1, grain)) * dice.spread(0.015, 0.14) / (0.4 * period) ** 0.5
    ground.spikes[max(0, round(surface)) :] += noise * speckle[max(0, round(surface)) :]

    pulse = dice.uniform(0, 2 * np.pi), dice.uniform(0.33, 0.6), dice.uniform(0, 0.25) * dice.chance(0.4)
    record = ground.echoes(ground.spikes, *pulse)
    record *= 1 + dice.uniform(0, 0.15) * dice.wander(COLUMNS, dice.spread(1, 60))
    record += noise * dice.spread(0.003, 0.08) * dice.standard_normal(record.shape, "f")
    if dice.chance(0.15 if ground.concrete else raw_share):  # as Yolith shows a raw file
        return BScan(Profile(record, None, None, None), ROWS, ROWS).picture
    if dice.chance(0.3):
        record -= record.mean(axis=1, keepdims=True)
    record *= dice.spread(0.5, 1.3) ** np.linspace(0, 1, ROWS)[:, None]
    return np.asarray((128 + dice.spread(55, 280) * record).clip(0, 255), np.uint8)
