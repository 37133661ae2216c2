"""NumPy's products of arrays."""
from collections.abc import Sequence

import numpy as np

from ..errors import TraceError
from .elementwise import BOOL
from .graph import axes_in
from .indexing import diagonal
from .reductions import fold
from .shaping import Axes, broadcast_to, expand_dims, moveaxis, ravel, reshape, squeeze, transpose, zeros
from .sizes import joint_shape, product
from .tensor import Operand, Tensor, as_tensor, emit, implements, joint_dtype


@implements(np.matmul)
def matmul(a: Operand, b: Operand) -> Tensor:
    a, b = as_tensor(a).copy(), as_tensor(b).copy()
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"arrays of shapes {list(a.shape)} and {list(b.shape)} have no matrix product")
    if a.ndim == 1:
        return squeeze(matmul(expand_dims(a, 0), b), -min(b.ndim, 2)).copy()
    if b.ndim == 1:
        return squeeze(matmul(a, expand_dims(b, 1)), -1).copy()
    dtype, batch = joint_dtype(a, b), joint_shape(a.shape[:-2], b.shape[:-2])
    if a.is_empty or b.is_empty:
        return zeros((*batch, a.shape[-2], b.shape[-1]), dtype)
    terms = np.int32 if dtype == BOOL else dtype
    return emit("call matmul", a.astype(terms), b.astype(terms)).astype(dtype)


@implements(np.tensordot)
def tensordot(a: Operand, b: Operand, axes: int | tuple[Axes, Axes] = 2) -> Tensor:
    a, b = as_tensor(a), as_tensor(b)
    of_a, of_b = (range(a.ndim - axes, a.ndim), range(axes)) if isinstance(axes, int) else axes
    summed = list(zip(axes_in(of_a, a.ndim), axes_in(of_b, b.ndim), strict=True))
    if any(a.shape[own] != b.shape[other] for own, other in summed):
        raise ValueError(f"the shapes {list(a.shape)} and {list(b.shape)} differ on the axes that are summed")
    left, right = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for own, other in summed:
        right[other] = own
    labels = left + right
    return _contracted(a, left, b, right, [label for label in labels if labels.count(label) == 1])


@implements(np.dot)
def dot(a: Operand, b: Operand) -> Tensor:
    a, b = as_tensor(a).copy(), as_tensor(b).copy()
    return tensordot(a, b, (-1, -min(b.ndim, 2))) if a.ndim and b.ndim else a * b


@implements(np.outer)
def outer(a: Operand, b: Operand) -> Tensor:
    return expand_dims(ravel(a), 1) * ravel(b)


def _arranged(x: Tensor, labels: Sequence[int], wanted: Sequence[int]) -> Tensor:
    """With the wanted axes in their order, and summed over the others."""
    kept = [label for label in labels if label in wanted]
    total = fold("add", x, [axis for axis, label in enumerate(labels) if label not in wanted], keep=False)
    return transpose(total, [kept.index(label) for label in wanted])


def _contracted(a: Tensor, left: Sequence[int], b: Tensor, right: Sequence[int],
                wanted: Sequence[int]) -> Tensor:
    """A matrix product, in which a label names each axis of the operands and of the result."""
    batch = [label for label in wanted if label in left and label in right]
    rows, columns = ([label for label in wanted if label not in other] for other in (right, left))
    summed = [label for label in left if label in right and label not in wanted]
    a, b = _arranged(a, left, batch + rows + summed), _arranged(b, right, batch + summed + columns)
    n, down, across = len(batch), a.shape[len(batch):a.ndim - len(summed)], b.shape[len(batch) + len(summed):]
    inner = joint_shape(a.shape[n + len(rows):], b.shape[n:n + len(summed)])
    a, b = broadcast_to(a, a.shape[:n] + down + inner), broadcast_to(b, b.shape[:n] + inner + across)
    result = matmul(reshape(a, (*a.shape[:n], product(down), product(inner))),
                    reshape(b, (*b.shape[:n], product(inner), product(across))))
    return _arranged(reshape(result, result.shape[:n] + down + across), batch + rows + columns, wanted).copy()


def _labels(term: str, dots: int) -> list[int]:
    """A letter's code for each axis. Those that ... stands for count up to -1."""
    before, ellipsis, after = term.partition("...")
    if not all(letter.isalpha() for letter in before + after) or dots < 0:
        raise ValueError(f"the subscripts {term!r} do not fit their operand")
    return [*map(ord, before), *range(-dots if ellipsis else 0, 0), *map(ord, after)]


@implements(np.einsum)
def einsum(subscripts: str, *operands: Operand, optimize: object = False) -> Tensor:
    """The operands are multiplied from left to right."""
    if not isinstance(subscripts, str):
        raise TraceError("uir traces np.einsum with a string of subscripts only")
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    tensors = [as_tensor(each).copy() for each in operands]
    dtype = joint_dtype(*tensors)
    terms: list[tuple[Tensor, list[int]]] = []
    for term, x in zip(inputs.split(","), tensors, strict=True):
        labels = _labels(term, x.ndim - len(term.replace("...", "")))
        if len(labels) != x.ndim:
            raise ValueError(f"the subscripts {term!r} do not fit an array of rank {x.ndim}")
        while repeated := [axis for axis, label in enumerate(labels) if label in labels[:axis]]:
            first = labels.index(labels[repeated[0]])
            if x.shape[first] != x.shape[repeated[0]]:
                raise ValueError(f"the subscripts {term!r} take a diagonal of axes that differ in length")
            x = moveaxis(diagonal(x, 0, first, repeated[0]), -1, first)
            del labels[repeated[0]]
        terms.append((x.astype(dtype), labels))
    if not arrow:
        single = [letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1]
        output = "..." + "".join(sorted(single))
    wanted = _labels(output, -min([0, *(label for _, labels in terms for label in labels)]))
    result, labels = terms[0]
    for k, (x, own) in enumerate(terms[1:], 2):
        later = {*wanted, *(label for _, others in terms[k:] for label in others)}
        kept = [label for label in dict.fromkeys(labels + own) if label in later]
        result, labels = _contracted(result, labels, x, own, kept), kept
    is_view = len(terms) == 1 and len(wanted) == len(labels) > 0
    result = _arranged(result, labels, wanted)
    return result.view_of(as_tensor(operands[0])) if is_view else result.copy()
