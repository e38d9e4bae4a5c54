"""What all results have in common."""

from __future__ import annotations

import base64
import html
import io
import json
import os
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error

if TYPE_CHECKING:
    import pandas as pd

Record: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, float]
Display: TypeAlias = tuple[dict[str, str], Record]
"""What Jupyter shows and its metadata, each by MIME type."""
T = TypeVar("T")


class Output(Protocol):
    """A result as the extension gives it."""

    @property
    def json(self) -> str: ...
    def text(self) -> str: ...
    def details(self) -> str: ...
    def layers(self) -> str: ...
    def arrays(self) -> bytes: ...
    def files(self) -> list[tuple[str, bytes]]: ...
    def outdated(self) -> bytes: ...
    def parts(self) -> Sequence[Output]: ...


class _Stored:
    """Everything that an output can give, in a form that pickles."""

    def __init__(self, output: Output) -> None:
        self.json = output.json
        self._text, self._details, self._arrays = output.text(), output.details(), output.arrays()
        self._files, self._parts = output.files(), [_Stored(part) for part in output.parts()]
        self._outdated, self._layers = output.outdated(), zlib.compress(output.layers().encode())

    def text(self) -> str:
        return self._text

    def details(self) -> str:
        return self._details

    def layers(self) -> str:
        return zlib.decompress(self._layers).decode()

    def arrays(self) -> bytes:
        return self._arrays

    def files(self) -> list[tuple[str, bytes]]:
        return self._files

    def outdated(self) -> bytes:
        return self._outdated

    def parts(self) -> Sequence[Output]:
        return self._parts


class Field(Generic[T]):
    """A field of a result's record as an attribute, which is None where the record leaves it out."""

    def __set_name__(self, owner: type[Result], name: str) -> None:
        self._name = name

    @overload
    def __get__(self, result: None, owner: type[Result]) -> Self: ...
    @overload
    def __get__(self, result: Result, owner: type[Result]) -> T: ...
    def __get__(self, result: Result | None, owner: type[Result]) -> Self | T:
        return self if result is None else cast("T", result.record.get(self._name))


class Result:
    """The result of an analysis. It prints as the command line does, and draws itself in Jupyter."""

    def __init__(self, output: Output, context: Any = None) -> None:
        self._output = output
        self._context = context

    @cached_property
    def record(self) -> Record:
        """Its fields as plain data: what the command prints under `--json`."""
        return cast("Record", json.loads(self._output.json))

    def to_frame(self) -> pd.DataFrame:
        """Its main table. This needs pandas."""
        import pandas as pd

        return pd.DataFrame(self._table())

    def files(self) -> dict[str, bytes]:
        """The files that the command writes under `--out`, by name."""
        return dict(self._files)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes its files into a folder, which is made if need be, and returns their paths.

        A certificate, a witness or proved cells of an earlier run are removed if this result contradicts them.
        """
        files = self.files()
        Path(folder).mkdir(parents=True, exist_ok=True)
        # No file takes its name before all are whole.
        with tempfile.TemporaryDirectory(dir=folder) as partial:
            for name, contents in files.items():
                Path(partial, name).write_bytes(contents)
            _native.remove_outdated(folder, self._output.outdated())
            return [Path(partial, name).replace(Path(folder, name)) for name in files]

    def png(self) -> bytes:
        """Its picture, or the first of several."""
        return self._picture(".png")

    def svg(self) -> str:
        """The same picture as `png`."""
        return self._picture(".svg").decode()

    def __repr__(self) -> str:
        return self._output.text().rstrip()

    def _repr_mimebundle_(self, **_: object) -> Display:
        """One picture speaks for itself. Several are set under the text."""
        pictures = self._pictures(".png")
        if len(pictures) == 1:
            return display(pictures[0])
        images = "".join(
            f'<img alt="" width="{_width(picture)}" src="data:image/png;base64,{_base64(picture)}">'
            for picture in pictures
        )
        return {"text/html": f"<pre>{html.escape(repr(self))}</pre>{images}"} if pictures else {}, {}

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return _is_same(self._output, other._output)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (_Stored(self._output), self._context)

    def _table(self) -> list[Record] | Mapping[str, Any]:
        return [flat(self.record)]

    def _pictures(self, suffix: str) -> list[bytes]:
        return [contents for name, contents in self._files if name.endswith(suffix)]

    def _picture(self, suffix: str) -> bytes:
        if pictures := self._pictures(suffix):
            return pictures[0]
        raise Error(f"a {type(self).__name__} has no picture")

    @cached_property
    def _files(self) -> list[tuple[str, bytes]]:
        return self._output.files()

    @cached_property
    def _details(self) -> Any:
        return json.loads(self._output.details())

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        with np.load(io.BytesIO(self._output.arrays())) as arrays:
            return dict(arrays)


def display(png: bytes) -> Display:
    """A picture for Jupyter."""
    return {"image/png": _base64(png)}, {"image/png": {"width": _width(png)}}


def _base64(png: bytes) -> str:
    return base64.b64encode(png).decode()


def _width(png: bytes) -> int:
    """The width at which to show a picture: half of that in its header, since it has two pixels to a point."""
    return int.from_bytes(png[16:20]) // 2


def _is_same(left: Output, right: Output) -> bool:
    if (left.json, left.details(), left.arrays()) != (right.json, right.details(), right.arrays()):
        return False
    return all(map(_is_same, left.parts(), right.parts()))


def flat(record: Record) -> Record:
    """The single values of a record, with a column for each outcome, exact figure and end of a difference."""
    row: Record = {}
    for key, value in record.items():
        if key == "outcomes":
            row |= value
        elif key == "solution":
            row |= {f"exact:{name}": figure for name, figure in flat(value).items()}
        elif key == "difference":
            for figure, ends in value.items():
                row |= {f"difference:{figure}:{end}": number for end, number in (ends or {}).items()}
        elif not isinstance(value, dict | list):
            row[key] = value
    return row


def beside(named: Mapping[str, Any], own: Mapping[str, Any], prefix: str) -> Record:
    """The user's columns, then ours. One of ours whose name is taken gets the prefix."""
    return {**named, **{prefix + key if key in named else key: value for key, value in own.items()}}
