"""Heads: what a network's last maps mean.

A network gives boxes (`DetectorHead`), a score for each class (`ClassifierHead`) or plain arrays (`NoHead`). Every
detector's head is data. `description` reads it from a TOML file, of which `named/` holds the ones that we ship,
`recognition` matches it to a model's last convolutions, and `decoder` turns their values into boxes.
"""

from yolith.heads.classifier import ClassifierHead as ClassifierHead
from yolith.heads.detector import DetectorHead as DetectorHead
from yolith.heads.none import NoHead as NoHead
