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
MEASUREMENTS = ("normal", "multivariate-normal", "gamma")


class Sizes(TypedDict, total=False):
    """Binomial trials or Poisson exposure: one number for all steps, or one for each."""

    trials: Any
    exposure: Any


class Columns(Sizes, total=False):
    """What goes with the observations. With a data frame, each may be the name of a column.

    `known` has a state, or None, for each step. `frequency` has a count for each sequence. A long
    frame has its observations in `column`, and may have an `id` and a `time`, which moves on by
    `time_step`. A `wide` one has a row for each sequence.
    """

    known: Any
    frequency: Any
    column: str | Iterable[str]
    id: Any
    time: Any
    time_step: str | float
    wide: bool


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


def categories(X: Any) -> list[str] | None:
    """The alphabet that a pandas categorical or a polars enum declares."""
    kind: Any = getattr(X, "dtype", None)
    is_declared = type(kind).__name__ in ("CategoricalDtype", "Enum")
    return list(map(label, kind.categories)) if is_declared else None


def is_categorical(X: Any) -> bool:
    """Whether `X` is a pandas categorical."""
    return type(getattr(X, "dtype", None)).__name__ == "CategoricalDtype"


def categorical_items(X: Any) -> list[Any]:
    """Its values. Asked for them directly, one with gaps turns its integers into floats."""
    declared = [*X.dtype.categories.tolist(), None]
    return [declared[code] for code in getattr(X, "cat", X).codes]


def is_list(item: Any) -> bool:
    """Whether an item holds several values."""
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0


def is_missing(item: Any) -> bool:
    """Whether an item stands for no value."""
    # NaN and NaT differ from themselves, and pandas' NA refuses to say.
    try:
        return item is None or item is np.ma.masked or bool(item != item)
    except TypeError:
        return True


def _from_items(items: Iterable[Any], name: str) -> _Column:
    seen = [None if is_missing(item) else item for item in items]
    if all(item is None or isinstance(item, numbers.Real | np.bool_) for item in seen):
        try:
            return _Column(np.array(seen, dtype=np.float64), [])
        except OverflowError as error:
            raise ValueError(f"{name}: {error}") from None
    codes: dict[str, int] = {}
    values = np.full(len(seen), np.nan)
    for step, item in enumerate(seen):
        # The intervals of `pandas.cut` are closed on some side.
        if isinstance(item, str | bytes | numbers.Real | np.bool_) or hasattr(item, "closed_left"):
            values[step] = codes.setdefault(label(item), len(codes))
        elif item is not None:
            raise ValueError(f"{name}, step {step}: {item!r} is neither a number nor text")
    return _Column(values, list(codes))


def _from_array(X: Any, name: str) -> _Column:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data.astype(object))
    if is_categorical(X):
        return _from_items(categorical_items(X), name)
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
    if all(map(is_list, items)):
        return _from_sequences(items, name)
    if any(map(is_list, items)):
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


def split(X: Any, width: int) -> list[Any]:
    """Each feature of a matrix, or of a list of them with one for each sequence."""
    if isinstance(X, list | tuple) and X and np.ndim(X[0]) == 2:
        return [list(own) for own in zip(*(split(part, width) for part in X), strict=True)]
    matrix = np.asanyarray(X)
    if matrix.shape[1:] != (width,):
        raise ValueError(f"X has shape {matrix.shape}, but a step holds {width} features")
    return list(matrix.T)


def state_numbers(states: Iterable[Any], names: Any, role: str) -> list[int]:
    """The number of each of some states, which may be given by name."""
    return [
        _core.state_numbers(names and list(map(label, names)), [own])[0]
        if isinstance(own, str)
        else whole(int(own) if isinstance(own, float) and own.is_integer() else own, role)
        for own in states
    ]


def _known(given: Any, lengths: list[int], names: Any) -> list[int | None]:
    if isinstance(given, list | tuple) and len(given) == len(lengths) < sum(lengths):
        given = [[None] * n if own is None else own for own, n in zip(given, lengths, strict=True)]
    is_one = isinstance(given, numbers.Real) or (isinstance(given, str) and given in (names or ()))
    states = [given] * sum(lengths) if is_one else list(_items(_column(given, "known")))
    if len(states) != sum(lengths):
        raise ValueError(f"known has {len(states)} values for {sum(lengths)} steps")
    seen = list({state for state in states if state == state})
    numbered = dict(zip(seen, state_numbers(seen, names, "a known state"), strict=True))
    return list(map(numbered.get, states))


def read(
    X: Observations,
    lengths: Lengths,
    family: str,
    columns: Mapping[str, Any],
    state_names: Any = None,
) -> _core.Data:
    """One column of data for the library."""
    is_bare = lengths is None and not columns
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
        cuts or [steps],
        labels,
        None if size is None else numbers_for(size, steps, SIZE_NAMES[family]),
        None if known is None else _known(known, cuts or [steps], state_names),
    )
    if (frequency := columns.get("frequency")) is None:
        return data
    return data.widened([], [whole(own, "each frequency") for own in frequency])


def alphabet(symbols: list[str]) -> NDArray[Any]:
    """Symbols as integers if they all spell one, and otherwise as text."""
    try:
        integers = [int(symbol) for symbol in symbols]
    except ValueError:
        return np.array(symbols)
    return np.array(integers if list(map(str, integers)) == symbols else symbols)


def simulated(values: Reals, steps: int, family: str, symbols: NDArray[Any]) -> NDArray[Any]:
    """Simulated values as rows of symbols, counts or measurements."""
    rows = values.reshape(steps, -1)
    if family in MEASUREMENTS:
        return rows
    counts = rows.astype(np.int64)
    return symbols[counts] if family == "categorical" else counts
