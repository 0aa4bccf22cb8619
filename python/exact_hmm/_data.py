"""Observations in the forms that Python users have them."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import whole

Observations: TypeAlias = Iterable[Any]
Lengths: TypeAlias = Iterable[int] | None
Reals: TypeAlias = NDArray[np.float64]
States: TypeAlias = NDArray[np.int64]

SIZE_NAMES = {"binomial": "trials", "poisson": "exposure"}


class Sizes(TypedDict, total=False):
    """Binomial trials or Poisson exposure: one number for all steps, or one for each."""

    trials: Any
    exposure: Any


class Columns(Sizes, total=False):
    """What goes with the observations.

    `known` has a state, or None, for each step. `frequency` has a count for each sequence.
    """

    known: Any
    frequency: Any


class _Column(NamedTuple):
    """Numbers with NaN for missing, or positions in `labels`."""

    values: NDArray[Any]
    labels: list[str]
    lengths: list[int] | None = None


def size_of(family: str, given: Mapping[str, Any], others: tuple[str, ...] = ()) -> Any:
    """The trials or the exposure, whichever the family takes."""
    own = SIZE_NAMES.get(family, "")
    for name, value in given.items():
        if name not in (*SIZE_NAMES.values(), *others):
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None and name not in (own, *others):
            raise ValueError(f"the {family} family takes no {name}")
    return given.get(own)


def label(value: Any) -> str:
    """A symbol as the library spells it."""
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value) if isinstance(value, bool | np.bool_) else value)


def categories(X: Observations) -> list[str] | None:
    """The alphabet that a pandas categorical declares."""
    declared = getattr(getattr(_series(X), "dtype", None), "categories", None)
    return None if declared is None else [label(category) for category in declared]


def _series(X: Any) -> Any:
    """The column of a data frame that has just one. Anything else stays as it is."""
    return X.iloc[:, 0] if hasattr(X, "columns") and hasattr(X, "iloc") and X.shape[1] == 1 else X


def _is_list(item: Any) -> bool:
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0


def _is_missing(item: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA refuses to say.
    try:
        return item is None or item is np.ma.masked or bool(item != item)
    except TypeError:
        return True


def _from_items(items: Iterable[Any], name: str) -> _Column:
    seen = [None if _is_missing(item) else item for item in items]
    if all(item is None or isinstance(item, numbers.Real | np.bool_) for item in seen):
        try:
            return _Column(np.array(seen, dtype=np.float64), [])
        except OverflowError as error:
            raise ValueError(f"{name}: {error}") from None
    codes: dict[str, int] = {}
    values = np.full(len(seen), np.nan)
    for step, item in enumerate(seen):
        if isinstance(item, str | bytes | numbers.Real | np.bool_):
            values[step] = codes.setdefault(label(item), len(codes))
        elif item is not None:
            raise ValueError(f"{name}, step {step}: {item!r} is neither a number nor text")
    return _Column(values, list(codes))


def _from_array(X: Any, name: str) -> _Column:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data.astype(object))
    array = np.asarray(X)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} has shape {array.shape}, but a step holds one value: pass (n,) or (n, 1), "
            "or several sequences as a list"
        )
    array = array.reshape(-1)
    if array.dtype.kind in "biuf":
        kind = np.int64 if array.dtype.kind == "i" else np.float64
        return _Column(np.require(array, kind, ["C", "A"]), [])
    return _from_items(array if array.dtype.kind in "mM" else array.tolist(), name)


def _from_sequences(sequences: list[Any], name: str) -> _Column:
    parts = [_column(sequence, name) for sequence in sequences]
    if any(part.lengths for part in parts):
        raise ValueError(f"{name} is nested too deeply: a step holds one value")
    if any(part.labels for part in parts):
        joined = _from_items((item for part in parts for item in _items(part)), name)
    else:
        joined = _Column(np.concatenate([part.values for part in parts]), [])
    lengths = [len(part.values) for part in parts]
    # Rows of one value are a column, as in hmmlearn.
    return joined._replace(lengths=None if set(lengths) == {1} else lengths)


def _items(column: _Column) -> Iterator[Any]:
    for value in column.values.tolist():
        yield column.labels[int(value)] if column.labels and value == value else value


def _column(X: Any, name: str) -> _Column:
    if hasattr(X, "__array__"):
        return _from_array(X, name)
    if not isinstance(X, Iterable) or isinstance(X, Mapping | Set):
        raise ValueError(f"{name} must be a sequence, not {type(X).__name__}")
    items = list(X)
    if set(map(type, items)) <= {int, float, bool}:
        return _from_array(items, name)
    if all(map(_is_list, items)):
        return _from_sequences(items, name)
    if any(map(_is_list, items)):
        raise ValueError(f"{name} mixes single values with sequences")
    return _from_items(items, name)


def numbers_for(given: Any, steps: int, name: str) -> Reals:
    """A number for each step, from one for all or one each."""
    if isinstance(given, numbers.Real):
        return np.full(steps, float(given))
    column = _column(given, name)
    if column.labels:
        raise ValueError(f"{name} must be numbers, not {column.labels[0]!r}")
    if len(column.values) != steps:
        raise ValueError(f"{name} has {len(column.values)} values for {steps} steps")
    return np.asarray(column.values, dtype=np.float64)


def _known(given: Any, steps: int) -> list[int | None]:
    return [
        None if state != state else whole(int(state) if state % 1 == 0 else state, "a known state")
        for state in numbers_for(given, steps, "known").tolist()
    ]


def read(
    X: Observations, lengths: Lengths, family: str, columns: Mapping[str, Any], apart: bool = False
) -> _core.Data:
    """The data for the library. `apart` puts an empty sequence first, which ends an earlier one."""
    is_bare = lengths is None and not columns and not apart
    if is_bare and type(X) is np.ndarray and (data := _core.Data.of_column(X)):
        return data
    values, labels, cuts = _column(X, "X")
    steps = len(values)
    if lengths is not None:
        if not isinstance(lengths, Iterable):
            raise ValueError(f"lengths must be a list, not {lengths!r}")
        lengths = [whole(length, "each of lengths") for length in lengths]
        if cuts not in (None, lengths):
            raise ValueError("X is already a list of sequences, whose lengths differ from lengths")
        if sum(lengths) != steps:
            raise ValueError(f"lengths add up to {sum(lengths)}, but X has {steps} steps")
        cuts = lengths
    size, known = size_of(family, columns, ("known", "frequency")), columns.get("known")
    data = _core.Data(
        values,
        [0] * apart + (cuts or [steps]),
        labels,
        None if size is None else numbers_for(size, steps, SIZE_NAMES[family]),
        None if known is None else _known(known, steps),
    )
    if (frequency := columns.get("frequency")) is None:
        return data
    return data.widened([], [1] * apart + [whole(own, "each frequency") for own in frequency])


def alphabet(symbols: list[str]) -> NDArray[Any]:
    """Symbols as integers if they all spell one, and otherwise as text."""
    try:
        integers = [int(symbol) for symbol in symbols]
    except ValueError:
        return np.array(symbols)
    return np.array(integers if list(map(str, integers)) == symbols else symbols)


def simulated(values: Reals, family: str, symbols: NDArray[Any]) -> NDArray[Any]:
    """Simulated values as a column of symbols, counts or measurements."""
    if family in ("normal", "gamma"):
        return values[:, None]
    counts = values.astype(np.int64)[:, None]
    return symbols[counts] if len(symbols) else counts
