"""What a trace assumes of a model's named dimensions.

Each starts as a free size with a wide range. When the tracer needs an answer that does not hold all over the
ranges, it takes the one at the values met. The ranges shrink until that is proved, and it starts again.
"""
import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..trace.graph import Graph
from ..trace.sizes import Dim, Extent, Size, Undecided, never_negative, product, sizes_in, value_at, wrapped

MOST_FREE = 32  # the language's limit
Ranges = dict[str, tuple[int, int]]


class Assumptions:
    def __init__(self, met: Mapping[str, int], fixed: Iterable[str], limits: Mapping[str, int]) -> None:
        self.met = dict(met)
        self.ranges: Ranges = {name: (1, max(limits.get(name, max(1 << 16, 4 * value)), value))
                               for name, value in met.items()}
        self.equals: dict[str, Extent] = {}  # the sizes that others decide
        self.guessed: set[str] = set()       # those whose value here is only a default
        self._free: dict[str, Size] = {}     # in the latest trace
        self.fix([*fixed, *list(met)[MOST_FREE:], *(name for name, value in met.items() if not value)])

    def is_free(self, name: str) -> bool:
        return name not in self.equals and self.ranges[name][0] != self.ranges[name][1]

    def declare(self, graph: Graph) -> dict[str, Extent]:
        """Adds the free sizes to a new trace, and gives each dimension's extent."""
        self._free = {name: graph.free_size(Dim(name, high, low), self.met[name])
                      for name, (low, high) in self.ranges.items() if self.is_free(name)}

        def extent(name: str) -> Extent:
            return rebuilt(self.equals[name]) if name in self.equals else self._free.get(name, self.met[name])

        def rebuilt(old: Extent) -> Extent:
            if isinstance(old, int):
                return old
            constant, terms = old.formula.parts()
            return sum((scale * product(map(factor, factors)) for scale, factors in terms), constant)

        def factor(old: Any) -> Extent:
            if isinstance(old, str):
                return extent(old)
            a, b = rebuilt(wrapped(old[1])), rebuilt(wrapped(old[2]))
            return a // b if old[0] == "div" else a if (a <= b) == (old[0] == "min") else b

        return {name: extent(name) for name in self.ranges}

    def fix(self, names: Iterable[str]) -> bool:
        """Whether any of them was free."""
        free = [name for name in names if name in self.ranges and self.is_free(name)]
        self.ranges.update({name: (self.met[name], self.met[name]) for name in free})
        return bool(free)

    def halve(self, names: Iterable[str]) -> bool:
        """Lowers their maxima. Gives whether any was above its value here."""
        before = dict(self.ranges)
        for name in names:
            low, high = before[name]
            self.ranges[name] = (low, max(high // 2, self.met[name]))
        return self.ranges != before

    def settle(self, question: Undecided) -> None:
        gap = question.b - question.a
        here = value_at(gap, self.met)
        if question.relation == "<=":
            settled = self._prove(gap if here >= 0 else -gap - 1)
        elif question.relation == "==":
            settled = self._equate(gap) or (here != 0 and self._prove((gap if here > 0 else -gap) - 1))
        else:
            settled = False
        if not settled and not self.fix(sizes_in([gap])):
            raise question

    def _equate(self, gap: Extent) -> bool:
        """Solves gap = 0 for a size, as in total = past + new."""
        for name in reversed(self._free) if len(sizes_in([gap])) > 1 else ():
            for solution in (self._free[name] - gap, self._free[name] + gap):
                holds = value_at(gap, self.met) == 0 or name in self.guessed
                if holds and name not in sizes_in([solution]) and never_negative(solution - 1):
                    self.equals[name], self.met[name] = solution, value_at(solution, self.met)
                    return True
        return False

    def _prove(self, claim: Extent) -> bool:
        """Shrinks ranges, each by the same factor around its value, until the claim is never negative."""
        names = sizes_in([claim])

        def shrunk(factor: float, lows: bool, highs: bool) -> Ranges:
            return {name: (max(low, math.ceil(self.met[name] / factor)) if lows else low,
                           min(high, math.floor(self.met[name] * factor)) if highs else high)
                    for name, (low, high) in self.ranges.items() if name in names}

        for ends in ((False, True), (True, False), (True, True)):
            if never_negative(claim, shrunk(1, *ends)):
                good, bad = 1.0, 2.0**31
                for _ in range(48):
                    middle = math.sqrt(good * bad)
                    holds = never_negative(claim, shrunk(middle, *ends))
                    good, bad = (middle, bad) if holds else (good, middle)
                before = dict(self.ranges)
                self.ranges.update(shrunk(good, *ends))
                return self.ranges != before
        return False
