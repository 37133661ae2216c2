"""A loop of the program, for steps that are too many to write out, or whose number is free."""
from collections.abc import Callable, Sequence

from .graph import current
from .sizes import Extent
from .tensor import Tensor

Step = Callable[[Tensor, list[Tensor]], tuple[Sequence[Tensor], Sequence[Tensor]]]


def iterate(count: Extent, start: Sequence[Tensor], step: Step) -> tuple[list[Tensor], list[Tensor]]:
    """`step` takes the counter and the state, and gives the next state and some rows.

    This gives the last state, and the rows of all steps stacked. A step must use no checked index.
    """
    add = current().add
    buffers = [add("alloc", dtype=each.dtype, shape=each.shape) for each in start]
    views = [add("after", buffer, add("store", buffer, each.value)) for buffer, each in zip(buffers, start)]
    counter = add("range", count)
    views = [add("after", view, counter) for view in views]
    state, rows = step(Tensor(counter), [Tensor(add("load", view)) for view in views])
    stacks = [add("alloc", dtype=row.dtype, shape=(count, *row.shape)) for row in rows]
    views += [add("shrink", stack, counter, *[0] * row.ndim, shape=row.shape)
              for stack, row in zip(stacks, rows)]
    stores = [add("store", view, each.value) for view, each in zip(views, [*state, *rows], strict=True)]
    done = add("end", add("group", *stores), counter)
    results = [Tensor(add("load", add("after", buffer, done))) for buffer in buffers + stacks]
    return results[:len(start)], results[len(start):]
