"""Arguments and results that are nested in tuples, lists and dicts."""
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Tree(NamedTuple):
    """What is left of a value without its leaves. It is hashable if the rest of the value is."""
    kind: Any  # a container's type; or LEAF, with whether it is a float; or STATIC, with the value
    keys: Any = ()
    children: tuple["Tree", ...] = ()

    def paths(self, path: tuple[object, ...] = ()) -> Iterator[tuple[tuple[object, ...], "Tree"]]:
        """The keys that lead to each leaf."""
        if self.kind is LEAF:
            yield path, self
        for place, child in enumerate(self.children):
            yield from child.paths((*path, self.keys[place] if self.keys else place))

    def filled(self, leaves: Iterator[Any]) -> Any:
        if self.kind is LEAF:
            return next(leaves)
        if self.kind is STATIC:
            return self.keys[1]
        items = [child.filled(leaves) for child in self.children]
        if issubclass(self.kind, dict):
            return dict(zip(self.keys, items))
        return self.kind(*items) if hasattr(self.kind, "_fields") else self.kind(items)


LEAF, STATIC = "leaf", "static"


def flattened(value: Any, is_leaf: Callable[[object], bool], leaves: list[Any]) -> Tree:
    """Adds the value's leaves to the list."""
    if isinstance(value, (tuple, list, dict)):
        items = value.values() if isinstance(value, dict) else value
        keys = tuple(value) if isinstance(value, dict) else getattr(value, "_fields", ())
        return Tree(type(value), keys, tuple([flattened(item, is_leaf, leaves) for item in items]))
    if is_leaf(value):
        leaves.append(value)
        return Tree(LEAF, type(value) is float)
    return Tree(STATIC, (type(value), value))  # 1 equals True, but they may trace differently
