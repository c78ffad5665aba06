"""A contender's risks for a table's test rows, and the CPU time that fitting took."""

from dataclasses import asdict, dataclass
from time import process_time

import numpy as np


@dataclass(frozen=True)
class Attempt:
    risks: np.ndarray  # Of each trial's test rows in turn.
    seconds: float  # A trial, on average.


def attempt(contender, trials):
    risks, seconds = [], []
    for trial in trials:
        start = process_time()
        predict = contender(trial)
        seconds.append(process_time() - start)
        risks.append(predict())
    return Attempt(np.concatenate(risks), float(np.mean(seconds)))


def kept_attempt(contender, trials, file):
    """As `attempt`, but made only once."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file.with_suffix(".part.npz"), **asdict(attempt(contender, trials)))
        file.with_suffix(".part.npz").replace(file)
    with np.load(file) as kept:
        return Attempt(kept["risks"], float(kept["seconds"]))
