"""What the package raises and warns of."""


class Error(ValueError):
    """Bad input. As a string it underlines the place at fault, and may add a hint."""

    __module__ = "btspace"

    message: str
    """What went wrong, in one line."""
    line: int | None
    """The line of the model or tree file at fault, counted from 1."""

    def __init__(self, text: str, message: str | None = None, line: int | None = None) -> None:
        super().__init__(text.removeprefix("error: "))
        self.message = text if message is None else message
        self.line = line


class ModelWarning(UserWarning):
    """Something in a model that is legal, but probably a mistake."""

    __module__ = "btspace"


def require(value: object, kind: type, expected: str) -> None:
    """Refuses an argument of the wrong type, which would otherwise fail far from its cause."""
    if not isinstance(value, kind):
        raise TypeError(f"expected {expected}, not {value!r}")
