"""Made-up populations of items and classifiers, for simulations.

A run is right on a row where its margin there is positive. The margin is its skill plus standard
normal noise, part of which belongs to the item and so is the same for all runs.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from made import BINARY, codes, multiclass
from scoresheet.core.model import Predictions
from scoresheet.kinds import METRICS
from scoresheet.kinds.graded import Graded
from scoresheet.stats.metrics import metric_value


@dataclass(frozen=True)
class Model:
    accuracy: float
    lean: float = 0  # Towards the positive class, or the common ones.
    spread: float = 1  # Of the noise on positive items: they are found easily or not at all.
    sharpness: float = 1  # Of the probabilities. Above 1 they are overconfident.
    seeds: float = 0  # The share of the noise that is the seed's.


@dataclass(frozen=True)
class World:
    units: int
    model: Model
    prevalence: float = 0.5
    classes: int = 0  # With no positive class. Their shares fall as a power of their rank.
    skew: float = 0
    size: int = 1  # The mean rows of a unit.
    alike: float = 0  # The share of the noise that is the unit's.
    repeats: bool = False  # A unit is one item. Otherwise sizes and true classes vary.
    balanced: bool = False  # Each class has the same number of items by design.
    gives: str = "predicted"

    @property
    def kind(self):
        return (
            Graded()
            if self.gives == "grades"
            else multiclass(self.classes)
            if self.classes
            else BINARY
        )

    @property
    def shares(self):
        if not self.classes:
            return np.array([1 - self.prevalence, self.prevalence])
        weights = np.arange(1, self.classes + 1) ** -float(self.skew)
        return weights / weights.sum()

    def items(self, rng, units=None):
        """Each row's true class and unit."""
        units = units or self.units
        sizes = np.full(units, self.size)
        if self.size > 1 and not self.repeats:
            sizes = 1 + rng.poisson(rng.gamma(4, (self.size - 1) / 4, units))
        unit = np.repeat(np.arange(units), sizes)
        own, usual = (rng.choice(len(self.shares), n, p=self.shares) for n in (len(unit), units))
        truth = np.where(self.repeats | (rng.random(len(unit)) < self.alike), usual[unit], own)
        truth = unit % self.classes if self.balanced else truth
        return codes(truth * (self.gives != "grades")), unit

    def noise(self, rng, items):
        unit = items[1]
        of_unit = rng.standard_normal(unit[-1] + 1)[unit]
        return self.alike**0.5 * of_unit + (1 - self.alike) ** 0.5 * rng.standard_normal(len(unit))

    def run(self, rng, items, model, difficulty=None, luck=None, noise=None):
        truth, unit = items
        noise = self.noise(rng, items) if noise is None else noise
        if difficulty is not None:
            noise = (noise + difficulty) / 2**0.5
        luck = rng.standard_normal() if luck is None else luck
        noise = (1 - model.seeds) ** 0.5 * noise + model.seeds**0.5 * luck
        blank = Predictions(
            self.kind, truth, units=unit.astype(np.uint64) if self.size > 1 else None
        )
        skill = special.ndtri(model.accuracy)
        if self.gives == "grades":
            return replace(
                blank, grades=np.clip(np.ceil((skill + noise * model.spread) * 4), 0, 4) / 4
            )
        if not self.classes:
            logit = model.lean + np.where(truth, skill + noise * model.spread, -skill - noise)
            if self.gives == "predicted":
                return replace(blank, predicted=codes(logit > 0))
            odds = self.prevalence / (1 - self.prevalence)
            scores = special.expit(model.sharpness * (2 * skill * logit + np.log(odds)))
            return replace(blank, scores=scores, probabilistic=True)
        margin = skill + noise + model.lean * (0.5 - truth / self.classes)
        if self.gives == "predicted":
            rival = rng.choice(self.classes, len(truth), p=self.shares)
            rival = np.where(rival == truth, (rival + 1) % self.classes, rival)
            return replace(blank, predicted=codes(np.where(margin > 0, truth, rival)))
        own = np.eye(self.classes, dtype=bool)[truth]
        logits = np.where(own, -np.inf, rng.standard_normal(own.shape))
        logits[own] = logits.max(1) + margin
        scores = special.softmax(2 * model.sharpness * logits, axis=1)
        return replace(blank, scores=scores, probabilistic=True)

    def population(self, model):
        """So many units that their score is the true one, to a tenth of a sample's error."""
        rng = np.random.default_rng(0)
        items = self.items(rng, max(100 * self.units, 60_000 // self.size))
        return replace(self.run(rng, items, replace(model, seeds=0)), units=None)

    def matched(self, other, metric):
        """The other model, at the accuracy that gives it the same true score as this world's."""
        target = metric_value(self.population(self.model), metric)

        def excess(skill):
            model = replace(other, accuracy=special.ndtr(skill))
            return METRICS[metric].sign * (metric_value(self.population(model), metric) - target)

        skill = optimize.brentq(excess, 0.05 if self.gives == "scores" else -2, 5, xtol=1e-3)
        return replace(other, accuracy=special.ndtr(skill))
