"""A random number generator with the distributions that augmentation and simulation need."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray


class Rng(np.random.Generator):
    def __init__(self, seed: int | Sequence[int]) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, least: float, most: float) -> float:
        """A value whose logarithm is uniform, so that each doubling between the two limits is equally likely."""
        return float(least * (most / least) ** self.random())

    def factor(self, most: float) -> float:
        """A log-uniform factor from 1 / `most` to `most`."""
        return self.log_uniform(1 / most, most)

    def sign(self) -> int:
        return -1 if self.chance(0.5) else 1

    def pick[T](self, among: Sequence[T]) -> T:
        return among[int(self.integers(len(among)))]

    def smooth_noise(self, shape: tuple[int, int], grain: tuple[float, float]) -> NDArray[np.float32]:
        """Smooth noise with an RMS near 1, which changes over `grain` rows and columns."""
        coarse = self.standard_normal([int(each / step) + 2 for each, step in zip(shape, grain, strict=True)], "f")
        return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))

    def smooth_curve(self, length: int, grain: float) -> NDArray[np.float32]:
        """Smooth noise along one axis, which changes over about `grain` samples."""
        return self.smooth_noise((1, length), (2, grain)).ravel()
