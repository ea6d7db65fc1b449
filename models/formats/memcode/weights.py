"""Recency-weighted strength, for many rules at once."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Ints, Mask
from ...curves import half_life
from ...instants import DAY
from .items import Rule
from .rules import HALF_LIFE_DAYS, LESSON, REINFORCEMENT, REINFORCEMENT_CAP


class Terms:
    """Dated amounts that fade, each belonging to one rule."""

    def __init__(
        self, rules: Sequence[Rule], dated: Sequence[Sequence[tuple[int, float]]], half_life_days: float
    ) -> None:
        self._days = half_life_days
        self._size = len(rules)
        self.owner: Ints = np.repeat(np.arange(len(rules)), [len(terms) for terms in dated])
        self.at: Ints = np.array([at for terms in dated for at, _ in terms], np.int64)
        self.amount: Floats = np.array([amount for terms in dated for _, amount in terms], np.float64)
        self._is_lesson: Mask = np.array([rule.family is LESSON for rule in rules], np.bool_)[self.owner]

    def values(self, at: int | Ints, replay: bool) -> Floats:
        """`at` is one instant, or one per rule. A replay leaves out what had not happened yet."""
        age = ((at[self.owner] if isinstance(at, np.ndarray) else at) - self.at) / DAY
        smooth, straight = half_life.exponential(age, self._days), half_life.piecewise_linear(age, self._days)
        with np.errstate(all="ignore"):
            values = self.amount * np.where(self._is_lesson, smooth, straight)
        return np.where(age < 0, 0.0, values) if replay else values

    def sums(self, at: int | Ints, replay: bool) -> Floats:
        # bincount adds in scan order, as the host does: a weight of exactly 2.0 must come out the same.
        return np.bincount(self.owner, self.values(at, replay), self._size).astype(np.float64)

    def counts(self, at: int) -> Ints:
        return np.bincount(self.owner[self.at <= at], minlength=self._size)


class Weights:
    def __init__(self, rules: Sequence[Rule], half_life_days: float = HALF_LIFE_DAYS) -> None:
        said = [[(it.at, it.strength) for it in rule.cluster.members] for rule in rules]
        self.signals = Terms(rules, said, half_life_days)
        followed = [[(it.at, REINFORCEMENT) for it in rule.verdicts if it.is_reinforcement] for rule in rules]
        self.reinforcements = Terms(rules, followed, half_life_days)

    def bonus(self, at: int | Ints, replay: bool) -> Floats:
        return np.minimum(REINFORCEMENT_CAP, self.reinforcements.sums(at, replay))

    def total(self, at: int | Ints, replay: bool = False) -> Floats:
        weights = self.signals.sums(at, replay) + self.bonus(at, replay)
        return np.where(self.signals.counts(at) > 0, weights, np.nan) if replay and isinstance(at, int) else weights

    def parts(self, at: int, replay: bool) -> Floats:
        """For a single rule: each signal, then each reinforcement, scaled down where the cap bites. They add up."""
        followed = self.reinforcements.values(at, replay)
        with np.errstate(all="ignore"):
            scale = REINFORCEMENT_CAP / max(followed.sum(), REINFORCEMENT_CAP)
            return np.concatenate([self.signals.values(at, replay), followed * scale])
