"""Dawid and Skene (1979): each rater's confusions and each unit's likely class, by expectation-maximisation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.base.progress import advance

Codes = NDArray[np.int64]
Shares = NDArray[np.float64]

_ROUNDS = 200
_SETTLED = 1e-6
# Pseudo-counts for a right answer and, shared out, for the wrong ones. They keep a rater with few answers from
# looking perfect, and two raters from trading places.
_RIGHT = 1.0
_WRONG = 0.5


@dataclass(frozen=True, slots=True)
class Model:
    """The fitted share of each class, and each rater's chance of each answer for it."""

    prior: Shares
    confusion: Shares  # By rater, true class and answer.

    def posterior(self, units: Codes, raters: Codes, answers: Codes) -> Shares:
        """Return the chance of each class, for each unit from 0 to the highest."""
        evidence = np.log(self.confusion[raters, :, answers])
        logs = np.column_stack([np.bincount(units, column) for column in evidence.T]) + np.log(self.prior)
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        chances: Shares = odds / odds.sum(axis=1, keepdims=True)
        return chances


def vote_shares(units: Codes, answers: Codes, classes: int) -> Shares:
    """Return each class's share of the votes, with a row for each unit."""
    counts = np.bincount(units * classes + answers, minlength=(units.max() + 1) * classes).reshape(-1, classes)
    shares: Shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def fit(units: Codes, raters: Codes, answers: Codes, classes: int, smoothing: float = 1, people: int = 0) -> Model:
    """Fit the model, starting from the shares of the votes. It draws nothing at random.

    Units, raters and answers are numbered from 0.

    `smoothing` scales the pseudo-counts. As it nears 0, the fit is the paper's maximum likelihood. `people` counts the
    raters, where some may have no answers.
    """
    from scipy.sparse import csr_array

    people = max(people, int(raters.max()) + 1)
    shape = int(units.max()) + 1, people * classes
    votes = csr_array((np.ones(len(units)), (units, raters * classes + answers)), shape=shape)
    padding = smoothing * np.where(np.eye(classes, dtype=bool), _RIGHT, _WRONG / max(classes - 1, 1))
    chances = vote_shares(units, answers, classes).T.copy()  # A row for each class, which sums far quicker.
    for _ in range(_ROUNDS):
        advance()
        counts = np.asarray(votes.T @ chances.T).reshape(people, classes, classes).swapaxes(1, 2) + padding
        totals = chances.sum(axis=1) + smoothing
        model = Model(totals / totals.sum(), counts / counts.sum(axis=2, keepdims=True))
        logs = (votes @ np.log(model.confusion).swapaxes(1, 2).reshape(-1, classes)).T.copy()
        logs += np.log(model.prior)[:, None]
        odds = np.exp(logs - logs.max(axis=0))
        before = chances
        chances = odds / odds.sum(axis=0)
        if np.abs(chances - before).max() < _SETTLED:
            break
    return model
