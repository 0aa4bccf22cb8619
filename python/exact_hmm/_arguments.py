"""Checks and conversions of arguments on their way to the library."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"


def present(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that are not None."""
    return {name: value for name, value in settings.items() if value is not None}


def whole(value: Any, name: str) -> int:
    """A whole number that the library can hold."""
    if not isinstance(value, int | np.integer) or not 0 <= value < 2**64:
        raise ValueError(f"{name} must be a whole number that is not negative, not {value!r}")
    return int(value)


def seed_of(random_state: Seed) -> int:
    """A seed. None stands for NumPy's global generator, as in scikit-learn."""
    if random_state is None:
        return int.from_bytes(np.random.bytes(7))
    if hasattr(random_state, "bytes"):
        return int.from_bytes(random_state.bytes(7))
    return whole(random_state, "random_state")
