"""Learning curves of several strategies over the same runs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from bagwise.core.arrays import Floats, Ints


class Estimate(NamedTuple):
    """A mean over runs, and its 95% interval (Student's t; NaN for a single run)."""

    mean: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, runs: Floats) -> "Estimate":
        """`runs` has one row per run."""
        mean, count = runs.mean(axis=0), len(runs)
        margin = (
            student.ppf(0.975, count - 1) * runs.std(axis=0, ddof=1) / count**0.5 if count > 1 else np.nan
        )
        return cls(mean, mean - margin, mean + margin)

    @property
    def margin(self) -> Floats:
        """Half the width of the interval."""
        return self.high - self.mean


@dataclass(frozen=True, kw_only=True)
class Curves:
    """What `simulate` measured, by strategy. Row r of every array comes from the same starting set."""

    auroc: dict[str, Floats]
    """On the test bags. Shape (runs, rounds + 1), the start first; NaN once they are all of one class."""
    questions: dict[str, Ints]
    """How many questions each round asked: under the batch size if the pool ran dry. Shape (runs, rounds)."""
    region_questions: dict[str, Ints]
    """How many of those were about regions."""

    @property
    def rounds(self) -> int:
        return next(iter(self.auroc.values())).shape[1] - 1

    def region_share(self, name: str) -> Floats:
        """The share of each round's questions that were about regions; NaN for none. Shape (rounds,)."""
        asked = self.questions[name].sum(axis=0)
        return self.region_questions[name].sum(axis=0) / np.where(asked, asked, np.nan)

    def carried(self, name: str) -> Floats:
        """`auroc[name]`, with each run keeping its last value where it has none."""
        values = self.auroc[name]
        last = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])), axis=1)
        return np.take_along_axis(values, last, axis=1)

    def gain(self, name: str) -> Estimate:
        """The AUROC gained since the start, as in Table 2 of Liu et al. Shape (rounds + 1,)."""
        values = self.carried(name)
        return Estimate.of(values - values[:, :1])

    def difference(self, name: str, other: str) -> Estimate:
        """How far one strategy's AUROC is above another's, paired by run. Shape (rounds + 1,)."""
        return Estimate.of(self.carried(name) - self.carried(other))

    def __repr__(self) -> str:
        width = max(map(len, self.auroc))
        lines = [f"{'':{width}}  start    end    gain  95% interval"]
        for name in self.auroc:
            start, end = self.carried(name).mean(axis=0)[[0, -1]]
            gain, low, high = (values[-1] for values in self.gain(name))
            lines.append(f"{name:{width}}  {start:.3f}  {end:.3f}  {gain:+.3f}  {low:+.3f} to {high:+.3f}")
        return "\n".join(lines)
