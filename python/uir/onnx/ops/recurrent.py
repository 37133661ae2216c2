"""RNN, GRU and LSTM. Each is a loop of the program, so the sequence's length can be free."""
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...trace.elementwise import clip as clipped
from ...trace.elementwise import where
from ...trace.indexing import taken
from ...trace.loops import iterate
from ...trace.shaping import flip, split, stack, zeros
from ...trace.tensor import Tensor
from ..known import folded
from ..registry import OPERATORS, operator, require

Activation = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Direction:
    """What a cell needs for one direction."""
    recurrence: Tensor  # [hidden, gates * hidden]
    bias: Tensor        # of the recurrence
    activations: Sequence[Activation]
    peepholes: Tensor | None
    flag: bool          # linear_before_reset, or input_forget


# From the inputs' share of the gates and the state, to the next state. The first of those is the output.
Cell = Callable[[Direction, Tensor, list[Tensor]], list[Tensor]]


def _plain(own: Direction, gates: Tensor, state: list[Tensor]) -> list[Tensor]:
    return [own.activations[0](gates + state[0] @ own.recurrence + own.bias)]


def _gated(own: Direction, gates: Tensor, state: list[Tensor]) -> list[Tensor]:
    [hidden], (f, g) = state, own.activations
    given, weights, biases = (split(each, 3, -1) for each in (gates, own.recurrence, own.bias))
    update, reset = (f(given[k] + hidden @ weights[k] + biases[k]) for k in (0, 1))
    if own.flag:
        carried = reset * (hidden @ weights[2] + biases[2])
    else:
        carried = (reset * hidden) @ weights[2] + biases[2]
    return [(1 - update) * g(given[2] + carried) + update * hidden]


def _long_short(own: Direction, gates: Tensor, state: list[Tensor]) -> list[Tensor]:
    (hidden, cell), (f, g, h) = state, own.activations

    def peeping(gate: Tensor, k: int, seen: Tensor) -> Tensor:
        return f(gate if own.peepholes is None else gate + split(own.peepholes, 3)[k] * seen)

    admit, show, forget, new = split(gates + hidden @ own.recurrence + own.bias, 4, -1)
    admit = peeping(admit, 0, cell)
    cell = (1 - admit if own.flag else peeping(forget, 2, cell)) * cell + admit * g(new)
    return [peeping(show, 1, cell) * h(cell), cell]


def _activation(name: str, alphas: Iterator[float], betas: Iterator[float], clip: float | None) -> Activation:
    require(name, "activations", "Relu", "Tanh", "Sigmoid", "LeakyRelu", "ThresholdedRelu", "HardSigmoid",
            "Elu", "Softsign", "Softplus")
    own = OPERATORS[name]
    given = {key: value for key, values in (("alpha", alphas), ("beta", betas))
             if key in own.keywords and (value := next(values, None)) is not None}
    function: Activation = functools.partial(own.function, **given)  # type: ignore[assignment]
    return function if clip is None else lambda x: function(clipped(x, -clip, clip))


def _recurrent(cell: Cell, usual: Sequence[str], x: Tensor, weights: Tensor, recurrence: Tensor,
               bias: Tensor | None = None, lengths: Tensor | None = None, first_hidden: Tensor | None = None,
               first_cell: Tensor | None = None, peepholes: Tensor | None = None, *,
               activation_alpha: Sequence[float] = (), activation_beta: Sequence[float] = (),
               activations: Sequence[str] = (), clip: float | None = None, direction: str = "forward",
               hidden_size: int = 0, layout: int = 0, linear_before_reset: int = 0,
               input_forget: int = 0) -> list[Tensor]:
    require(direction, "direction", "forward", "reverse", "bidirectional")
    backwards = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
    x = x.swapaxes(0, 1) if layout else x
    steps, batch, _ = x.shape
    starts = [zeros((len(backwards), batch, recurrence.shape[-1]), x.dtype) if each is None
              else each.swapaxes(0, 1) if layout else each
              for each in [first_hidden, first_cell][:2 if cell is _long_short else 1]]
    alphas, betas = iter(activation_alpha), iter(activation_beta)
    functions = [_activation(name, alphas, betas, clip) for name in activations or [*usual] * len(backwards)]

    def run(k: int) -> list[Tensor]:
        biases = split(zeros(2 * weights.shape[1], x.dtype) if bias is None else bias[k], 2)
        own = Direction(folded(recurrence[k].T), biases[1],
                        functions[k * len(usual):][:len(usual)], None if peepholes is None else peepholes[k],
                        bool(linear_before_reset or input_forget))
        gates = x @ folded(weights[k].T) + biases[0]

        def step(count: Tensor, state: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
            time = steps - 1 - count if backwards[k] else count
            after = cell(own, taken(gates, time, 0), state)
            if lengths is None:
                return after, after[:1]
            is_live = (time < lengths)[:, None]
            return [where(is_live, new, old) for new, old in zip(after, state)], [where(is_live, after[0], 0)]

        last, [outputs] = iterate(steps, [start[k] for start in starts], step)
        return [flip(outputs, 0) if backwards[k] else outputs, *last]

    outputs, *states = zip(*map(run, range(len(backwards))))
    y = stack(outputs, 1)
    return [y.transpose(2, 0, 1, 3) if layout else y, *(stack(each, layout) for each in states)]


operator("RNN")(functools.partial(_recurrent, _plain, ["Tanh"]))
operator("GRU")(functools.partial(_recurrent, _gated, ["Sigmoid", "Tanh"]))
operator("LSTM")(functools.partial(_recurrent, _long_short, ["Sigmoid", "Tanh", "Tanh"]))
