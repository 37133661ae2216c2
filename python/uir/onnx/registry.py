"""The table of operators."""
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import Error
from ..trace.tensor import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])
Subgraph = Callable[[Sequence[Any]], list[Any]]

# A later version of an operator may mean something else, so it is refused until someone has read it.
NEWEST_OPSET = 29


class Unsupported(Error, NotImplementedError):
    """A model uses something that uir does not have."""


@dataclass(frozen=True)
class Node:
    """What an operator's function gets if it has a keyword `node`."""
    version: int  # the opset in which this form of the operator came
    outputs: int


@dataclass(frozen=True)
class Operator:
    """The function's positional arguments are the inputs, and its keywords the attributes that it knows."""
    function: Callable[..., Tensor | Sequence[Any]]
    keywords: frozenset[str]


OPERATORS: dict[str, Operator] = {}


def operator(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        keywords = frozenset(each.name for each in parameters if each.kind == each.KEYWORD_ONLY)
        OPERATORS.update(dict.fromkeys(names, Operator(function, keywords)))
        return function

    return register


def require(value: object, attribute: str, *choices: object) -> None:
    if value not in choices:
        raise Unsupported(f"{attribute}={value!r}")
