"""Leaves and the nodes that compose them. The model file's manual gives the rule of each."""

from collections import abc
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ._errors import Error
from ._toml import Array, Document, Formula, formula, given

Assignments: TypeAlias = Mapping[str, Array]


class Node:
    """A tree that is not yet part of a model. As a string it is in tree notation."""

    def __init__(self, notation: str, leaves: Mapping[str, Document] | None = None) -> None:
        self._notation = notation
        self._leaves = dict(leaves or {})

    def __repr__(self) -> str:
        return self._notation


Child: TypeAlias = Node | str
"""A node, or tree notation such as the name of one of the model's leaves or trees."""


def leaves_of(nodes: Iterable[object]) -> dict[str, Document]:
    """The definitions of the leaves in some nodes."""
    leaves: dict[str, Document] = {}
    for node in nodes:
        for name, leaf in node._leaves.items() if isinstance(node, Node) else ():
            if leaves.setdefault(name, leaf) != leaf:
                raise Error(f"two different leaves are named `{name}`")
    return leaves


class Leaf(Node):
    """An action or a condition. One with `args` is called to fill them in, as in `go_to(3)`."""

    def __call__(self, *arguments: Array) -> Node:
        """This leaf with a value for each of its `args`."""
        return Node(f"{self}({', '.join(map(formula, arguments))})", self._leaves)


class Condition(Leaf):
    """A leaf that succeeds where `holds` is true, and fails elsewhere. Without `holds` it is free to do either."""

    def __init__(
        self,
        name: str,
        holds: Formula | None = None,
        *,
        args: abc.Sequence[str] | None = None,
        on_success: Assignments | None = None,
        on_failure: Assignments | None = None,
        on_start: Assignments | None = None,
        chance: Formula | None = None,
    ) -> None:
        effects = given(on_success=on_success, on_failure=on_failure, on_start=on_start)
        free = "condition" if holds is None else None
        super().__init__(name, {name: given(args=args, condition=holds, chance=chance, free=free) | effects})


class Action(Leaf):
    """A leaf that is Running until `success` or `failure` holds, and moves the state by `next`, `rate` or `set`.

    A `free` one may return any status.
    """

    def __init__(
        self,
        name: str,
        *,
        success: Formula | None = None,
        failure: Formula | None = None,
        next: Assignments | None = None,
        rate: Assignments | None = None,
        set: Assignments | None = None,
        args: abc.Sequence[str] | None = None,
        on_success: Assignments | None = None,
        on_failure: Assignments | None = None,
        on_start: Assignments | None = None,
        on_halt: Assignments | None = None,
        latches: bool | None = None,
        chance: Formula | None = None,
        free: bool | None = None,
    ) -> None:
        keys = given(args=args, success=success, failure=failure, next=next, rate=rate, set=set, latches=latches)
        effects = given(on_success=on_success, on_failure=on_failure, on_start=on_start, on_halt=on_halt)
        super().__init__(name, {name: keys | given(chance=chance, free=free) | effects})


class _Inner(Node):
    def __init__(self, children: abc.Sequence[Child], *numbers: Formula) -> None:
        for child in children:
            if not isinstance(child, Node | str):
                raise TypeError(f"a child is a node or a name, not {child!r}")
        kind = next(each for each in type(self).__mro__ if each.__module__ == __name__).__name__
        super().__init__(f"{kind}({', '.join([*map(formula, numbers), *map(str, children)])})", leaves_of(children))


class _Chain(_Inner):
    def __init__(self, *children: Child) -> None:
        super().__init__(children)


class _Together(_Inner):
    def __init__(self, successes: Formula, *children: Child) -> None:
        super().__init__(children, successes)


class _Decorator(_Inner):
    def __init__(self, child: Child) -> None:
        super().__init__([child])


class _Counter(_Inner):
    def __init__(self, times: Formula, child: Child) -> None:
        super().__init__([child], times)


class Sequence(_Chain):
    """Ticks its children until one does not succeed."""


class Fallback(_Chain):
    """Ticks its children until one does not fail."""


class MemorySequence(_Chain):
    """A Sequence that begins at the child that was Running."""


class MemoryFallback(_Chain):
    """A Fallback that begins at the child that was Running."""


class Parallel(_Together):
    """Ticks all of its children, and succeeds when `successes` of them do."""


class MemoryParallel(_Together):
    """A Parallel that remembers its finished children and skips them."""


class Invert(_Decorator):
    """Swaps Success and Failure."""


class ForceSuccess(_Decorator):
    """Succeeds once its child finishes."""


class ForceFailure(_Decorator):
    """Fails once its child finishes."""


class Loop(_Decorator):
    """Turns Success into Running."""


class Repeat(_Counter):
    """Runs its child until that has succeeded so many times."""


class Retry(_Counter):
    """Runs its child until that has failed so many times."""


class Timeout(_Inner):
    """Fails if its child is still Running after so many seconds."""

    def __init__(self, seconds: Formula, child: Child) -> None:
        super().__init__([child], seconds)
