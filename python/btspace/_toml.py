"""A model as the text of a model file, and back.

General TOML writers put plain values before tables, which would reorder the axes and the trees.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import tomli
from numpy.typing import NDArray

Formula: TypeAlias = str | float | np.number[Any] | np.bool_
"""An expression of the model language, a number or a boolean."""

Array: TypeAlias = Formula | Sequence["Array"] | NDArray[Any]
"""Likewise, or a vector or matrix of them."""

Document: TypeAlias = dict[str, Any]

_TABLES_OF_TABLES = ("table", "network", "leaf", "check")


def formula(value: object) -> str:
    """The text of an expression."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, str | Real | Decimal):
        return str(value)
    if isinstance(value, np.ndarray):
        return formula(value.tolist())
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(formula, value)) + "]"
    raise TypeError(f"expected a number, a boolean or an expression in a string, not {value!r}")


def given(**keys: object) -> Document:
    """The keys whose value is not None."""
    return {key: value for key, value in keys.items() if value is not None}


def read(text: str) -> Document:
    """Numbers keep their digits, because a proof is about the decimal and not its float."""
    return tomli.loads(text.removeprefix("\ufeff"), parse_float=Decimal)


def write(document: Document) -> str:
    """The text of a model file."""
    blocks = [_entries({key: value for key, value in document.items() if not isinstance(value, Mapping)})]
    for key, table in document.items():
        if key in _TABLES_OF_TABLES:
            blocks += [[f"[{key}.{_key(name)}]", *_entries(entry)] for name, entry in table.items()]
        elif isinstance(table, Mapping) and table:
            blocks.append([f"[{key}]", *_entries(table)])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _entries(table: Mapping[str, object]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items()]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _string(key)


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _value(value: object) -> str:
    if isinstance(value, np.ndarray):
        return _value(value.tolist())
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_entries(value)) + " }"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "[" + ", ".join(map(_value, value)) + "]"
    is_literal = isinstance(value, int | float | Decimal | np.number | np.bool_)
    return formula(value) if is_literal else _string(formula(value))
