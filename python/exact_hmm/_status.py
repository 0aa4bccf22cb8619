"""Whether an estimator has been fitted, and how its fit ended."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

from ._fit import Fit


class NotFittedError(ValueError, AttributeError):
    """The estimator has not been fitted, and its attributes have not been set."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


def not_fitted(message: str) -> NotFittedError:
    """The error, which is scikit-learn's too if a program has imported that to catch it."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    kind: type[NotFittedError] = NotFittedError
    if theirs:
        kind = type("NotFittedError", (NotFittedError, theirs), {})
    return kind(message)


@dataclass(frozen=True)
class Monitor:
    """How a fit ended. One that its iteration limit stopped has not converged."""

    converged: bool
    _fit: Fit

    @property
    def iter(self) -> int:
        """The iterations of the winning start, or 0 for a posterior."""
        return int(self._fit.summary().to_dict().get("iterations", 0))

    @property
    def history(self) -> list[float]:
        """The final log-likelihood of a mode. Earlier ones are not kept."""
        final = self._fit.summary().to_dict().get("log_likelihood")
        return [] if final is None else [final]

    def __repr__(self) -> str:
        return f"Monitor(converged={self.converged}, iter={self.iter}, history={self.history})"
