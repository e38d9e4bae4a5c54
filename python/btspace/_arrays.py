"""NumPy arrays on their way to the extension, and back."""

import hashlib
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error

States: TypeAlias = Mapping[str, ArrayLike] | ArrayLike
"""Many states: an array whose last axis goes over the variables, a data frame, or an array for each name."""

_Scalar = TypeVar("_Scalar", bound=np.generic)

_LONGEST_WRITTEN = 256
"""A model's text holds arrays of up to so many elements, to the last bit. Larger ones go beside it as data."""

IN_MEMORY = "<memory>/"
"""Begins the name under which a model keeps data that came from no file."""


def is_large(value: object) -> bool:
    """Whether it is an array that is passed as data."""
    return isinstance(value, np.ndarray) and value.size > _LONGEST_WRITTEN and value.dtype.kind in "fiu"


def to_npy(array: ArrayLike) -> bytes:
    """An array of floats as the contents of a `.npy` file."""
    file = io.BytesIO()
    np.save(file, np.asarray(array, dtype="<f8"))
    return file.getvalue()


def from_npy(contents: bytes) -> NDArray[Any]:
    """The array in the contents of a `.npy` file."""
    return np.asarray(np.load(io.BytesIO(contents)))


def set_aside(part: Any, data: dict[str, bytes]) -> Any:
    """Parameters, tables or networks, with what is not text moved to `data` and named in its place."""

    def kept(contents: bytes, extension: str) -> str:
        name = IN_MEMORY + hashlib.sha256(contents).hexdigest()[:16] + extension
        data[name] = contents
        return name

    if isinstance(part, bytes):
        return kept(part, ".onnx")
    if isinstance(part, os.PathLike):
        return {"file": os.path.abspath(part)}
    if is_large(part):
        return {"file": kept(to_npy(part), ".npy")}
    if isinstance(part, Mapping):
        return {key: set_aside(value, data) for key, value in part.items()}
    return part


def parts_of(whole: str, names: Iterable[str]) -> list[str]:
    """Those names that are `whole` or its elements, such as `p[0]`."""
    return [name for name in names if whole in (name, name.partition("[")[0])]


def vectors(names: Iterable[str]) -> set[str]:
    """The vectors whose parts are among these names."""
    return {name.partition("[")[0] for name in names if "[" in name}


def columns(given: States, names: Sequence[str], what: str) -> NDArray[np.float64]:
    """An array whose last axis goes over `names`, from such an array or from the values by name."""
    if not isinstance(given, Mapping):
        if hasattr(given, "columns") and set(given.columns) >= set(names):
            return columns({name: given[name] for name in names}, names, what)  # type: ignore[index]
        is_iterator = isinstance(given, Iterable) and not hasattr(given, "__getitem__")
        return np.asarray(list(given) if is_iterator else given, dtype=np.float64)  # type: ignore[arg-type]
    found: dict[str, NDArray[np.float64]] = {}
    for name, value in given.items():
        array, parts = np.asarray(value, dtype=np.float64), parts_of(name, names)
        if parts in ([], [name]):
            found[name] = array
        elif array.shape[-1:] == (len(parts),):
            found.update(zip(parts, np.moveaxis(array, -1, 0), strict=True))
        else:
            raise Error(
                f"`{name}` has {len(parts)} parts, so its last axis needs that length, not the shape {array.shape}"
            )
    if set(found) != set(names):
        raise Error(f"{what} {', '.join(names)}, not {', '.join(given)}")
    return np.stack(np.broadcast_arrays(*(found[name] for name in names)), axis=-1)


class ByName(dict[str, NDArray[_Scalar]]):
    """Arrays by name. The name of a vector gives those of its parts, side by side."""

    def __missing__(self, whole: str) -> NDArray[_Scalar]:
        if not (parts := parts_of(whole, self)):
            raise KeyError(whole)
        return np.stack([self[part] for part in parts], axis=-1)
