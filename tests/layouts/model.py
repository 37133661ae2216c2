"""Random programs with fields, accumulates and sparse buffers, each beside a NumPy model of what it does.

The model has no sparse storage: a buffer is a dense array of Python integers, and a set of active leaves.
A view is two arrays, of words' positions and of first bits.
"""
import dataclasses
import itertools
import random

import numpy as np

WORDS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
FOLDS = {"add": lambda a, b: a + b, "mul": lambda a, b: a * b, "min": min, "max": max,
         "and": lambda a, b: a & b, "or": lambda a, b: a | b}


def numpy_type(dtype):
    return np.dtype(f"{dtype[0]}{int(dtype[1:]) // 8}")


def limits(bits, signed):
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def words(items):
    return " ".join(map(str, items))


class Buffer:
    def __init__(self, name, dtype, contents, leaf):
        self.name, self.dtype, self.leaf, self.shape = name, dtype, leaf, contents.shape
        self.bits = [int(word) % (1 << int(dtype[1:])) for word in contents.flat]
        self.active = {self.origin(k) for k, word in enumerate(self.bits) if word}

    def origin(self, position):
        at = np.unravel_index(position, self.shape)
        return tuple(int(k - k % extent) for k, extent in zip(at, self.leaf or self.shape))

    def contents(self):
        unsigned = np.array(self.bits, numpy_type("u" + self.dtype[1:]))
        return unsigned.view(numpy_type(self.dtype)).reshape(self.shape)


@dataclasses.dataclass
class View:
    name: str
    buffer: Buffer
    positions: np.ndarray
    firsts: np.ndarray
    dtype: str
    bits: int
    signed: bool
    scale: float = 0

    def moved(self, name, move):
        return dataclasses.replace(self, name=name, positions=move(self.positions), firsts=move(self.firsts))

    def get(self, at):
        number = self.buffer.bits[self.positions[at]] >> int(self.firsts[at]) & (1 << self.bits) - 1
        number -= self.signed and number >> self.bits - 1 << self.bits
        return np.float32(number) * np.float32(self.scale) if self.scale else number

    def set(self, at, value):
        if self.scale:
            low, high = limits(self.bits, self.signed)
            value = min(max(int(np.rint(np.float32(value) / np.float32(self.scale))), low), high)
        position, first = self.positions[at], int(self.firsts[at])
        mask = (1 << self.bits) - 1 << first
        self.buffer.bits[position] = self.buffer.bits[position] & ~mask | int(value) << first & mask
        self.buffer.active.add(self.buffer.origin(position))


class File:
    """Several programs that share nothing, so that one compile serves them all."""

    def __init__(self):
        self.lines, self.inputs, self.expected, self.slots = [], {}, {}, 0

    def line(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def param(self, dtype, shape, more=""):
        self.slots += 1
        return self.line(f"param slot={self.slots - 1} dtype={dtype} shape={list(shape)}{more}")

    def text(self):
        return "\n".join(self.lines) + "\n"


class Program:
    def __init__(self, file, seed):
        self.file, self.line, self.random = file, file.line, random.Random(seed)
        file.lines.append(f"# seed {seed}")
        buffer = self.buffer()
        steps = [self.tensor_store, self.loop_store, self.tally, self.read, self.shift]
        steps += [self.deactivate, self.visit_leaves] if buffer.leaf else []
        for _ in range(self.random.randint(2, 4)):
            self.random.choice(steps)(buffer)
        if buffer.leaf:
            self.visit_leaves(buffer)
        self.output(self.line(f"load {buffer.name}"), buffer.dtype, buffer.contents())

    def chance(self, odds):
        return self.random.random() < odds

    def numbers(self, shape, low, high):
        return np.array([self.random.randint(low, high) for _ in np.ndindex(*shape)], object).reshape(shape)

    def input(self, dtype, values):
        name = self.file.param(dtype, values.shape)
        self.file.inputs[name[1:]] = values.astype(bool if dtype == "bool" else numpy_type(dtype))
        return name

    def output(self, value, dtype, expected):
        name = self.file.param(dtype, expected.shape)
        self.line(f"store {name} {value}")
        self.file.expected[name[1:]] = expected.astype(numpy_type(dtype))

    def buffer(self):
        dtype, rank = self.random.choice(WORDS), self.random.choice([1, 2, 2, 3])
        leaf = [self.random.choice([1, 2, 3, 4, 8][:7 - 2 * rank + 2]) for _ in range(rank)]
        shape = [extent * self.random.randint(1, 6 - rank) for extent in leaf]
        levels = [leaf]
        while self.chance(0.5):
            levels.insert(0, [extent * self.random.randint(1, 3) for extent in levels[0]])
        sparse = self.chance(0.5)
        blocks = f" blocks={levels}" if sparse else ""
        contents = np.zeros(shape, object)
        if self.chance(0.4):
            name = self.line(f"alloc dtype={dtype} shape={shape}{blocks}")
        else:
            contents = self.numbers(shape, *limits(int(dtype[1:]), dtype[0] == "i"))
            contents *= self.numbers(shape, 0, 9) == 0 if sparse else 1
            name = self.file.param(dtype, shape, blocks)
            self.file.inputs[name[1:]] = contents.astype(numpy_type(dtype))
        return Buffer(name, dtype, contents, leaf if sparse else None)

    def whole(self, buffer):
        positions = np.arange(len(buffer.bits)).reshape(buffer.shape)
        dtype = buffer.dtype
        return View(buffer.name, buffer, positions, 0 * positions, dtype, int(dtype[1:]), dtype[0] == "i")

    def part(self, view):
        shape = [self.random.randint(1, n) if self.chance(0.6) else n for n in view.positions.shape]
        start = [self.random.randint(0, n - taken) for n, taken in zip(view.positions.shape, shape)]
        box = tuple(slice(first, first + n) for first, n in zip(start, shape))
        return view.moved(self.line(f"shrink {view.name} {words(start)} shape={shape}"), lambda a: a[box])

    def fields(self, view, may_be_float):
        unpacks = self.chance(0.5) and view.positions.size < 200
        bits = self.random.choice([n for n in range(1, view.bits + 1) if not unpacks or view.bits % n == 0])
        dtype = self.random.choice([word for word in WORDS if int(word[1:]) >= bits])
        signed, scale, more = dtype[0] == "i", 0, ""
        if may_be_float and bits < 25 and self.chance(0.3):
            dtype, scale = "f32", self.random.choice([0.25, 0.1, 3.0])
            more = f" scale={scale} signed={str(signed).lower()}"
        if unpacks:
            name = self.line(f"unpack {view.name} bits={bits} dtype={dtype}{more}")
            count = view.bits // bits
            view = view.moved(name, lambda a: a.repeat(count, -1))
            view.firsts = view.firsts + np.arange(view.firsts.shape[-1]) % count * bits
        else:
            at = self.random.randint(0, view.bits - bits)
            view = view.moved(self.line(f"field {view.name} at={at} bits={bits} dtype={dtype}{more}"),
                              np.copy)
            view.firsts += at
        return dataclasses.replace(view, dtype=dtype, bits=bits, signed=signed, scale=scale)

    def view(self, buffer, may_be_float=True):
        view = self.whole(buffer)
        for _ in range(self.random.randint(0, 3)):
            kind, rank = self.random.choice(["part", "fields", "fields", "flip", "turn"]), view.positions.ndim
            if kind == "part":
                view = self.part(view)
            elif kind == "fields" and not view.scale:
                view = self.fields(view, may_be_float)
            elif kind == "flip":
                view = view.moved(self.line(f"flip {view.name} axes=[-1]"), lambda a: a[..., ::-1])
            elif kind == "turn":
                view = view.moved(self.line(f"permute {view.name} axes={list(range(rank))[::-1]}"),
                                  np.transpose)
        return view

    def values(self, view, shape):
        if view.scale:
            return self.numbers(shape, -3 << view.bits, 3 << view.bits).astype(np.float32) * view.scale / 4
        return self.numbers(shape, *limits(int(view.dtype[1:]), view.signed))

    def stored(self, buffer, effect):
        buffer.name = self.line(f"after {buffer.name} {effect}")

    def write(self, view, element):
        """A store or an accumulate of new inputs. `element` gives the part of an operand that it takes."""
        shape = view.positions.shape
        values, gates = self.values(view, shape), self.numbers(shape, self.chance(0.6), 1)
        fold = self.random.choice(list(FOLDS)[:4 if view.scale else 6]) if self.chance(0.3) else None
        operands = [self.line(f"load {element(self.input(view.dtype, values))}")]
        if not gates.all():
            operands.append(self.line(f"load {element(self.input('bool', gates))}"))
        for at in np.ndindex(*shape):
            if gates[at]:
                view.set(at, self.folded(view, fold, view.get(at), values[at]) if fold else values[at])
        verb, attribute = ("accumulate", f" op={fold}") if fold else ("store", "")
        return self.line(f"{verb} {element(view.name)} {words(operands)}{attribute}")

    def folded(self, view, fold, old, term):
        return FOLDS[fold](old, np.float32(term) if view.scale else term)

    def tensor_store(self, buffer):
        self.stored(buffer, self.write(self.view(buffer), lambda name: name))

    def loop_store(self, buffer):
        view = self.view(buffer)
        kinds = ["serial", "serial", "parallel", "parallel", "vector"]
        counters = [self.line(f"range {n} kind={self.random.choice(kinds)}") for n in view.positions.shape]
        effect = self.write(view, lambda name: self.line(f"shrink {name} {words(counters)} shape=[]"))
        for counter in reversed(counters):
            effect = self.line(f"end {effect} {counter}")
        self.stored(buffer, effect)

    def tally(self, buffer):
        """Many iterations of a parallel loop fold into the same few elements."""
        view, count = self.view(buffer, False), self.random.randint(2, 60)
        fold = self.random.choice(list(FOLDS))
        values = self.numbers([count], *limits(view.bits, view.signed))
        indices = [self.numbers([count], 0, min(n - 1, self.random.choice([1, 99])))
                   for n in view.positions.shape]
        counter = self.line(f"range {count} kind=parallel")

        def term(dtype, numbers, low, high):
            place = self.line(f"shrink {self.input(dtype, numbers)} {counter} shape=[]")
            return self.line(f"clamp {self.line(f'load {place}')} {low} {high}")
        offsets = [term("i32", index, 0, n - 1) for index, n in zip(indices, view.positions.shape)]
        place = self.line(f"shrink {view.name} {words(offsets)} shape=[]")
        value = term(view.dtype, values, *limits(view.bits, view.signed))
        effect = self.line(f"accumulate {place} {value} op={fold}")
        self.stored(buffer, self.line(f"end {effect} {counter}"))
        for value, *at in zip(values, *indices):
            view.set(tuple(at), FOLDS[fold](view.get(tuple(at)), value))

    def loaded(self, view):
        shape = view.positions.shape
        return np.array([view.get(at) for at in np.ndindex(*shape)], object).reshape(shape)

    def read(self, buffer):
        view = self.view(buffer)
        self.output(self.line(f"load {view.name}"), view.dtype, self.loaded(view))

    def shift(self, buffer):
        """Overwrites a view with a rearrangement of itself."""
        view = self.view(buffer)
        flips, values, value = self.chance(0.5), self.loaded(view), self.line(f"load {view.name}")
        value = self.line(f"flip {value} axes=[0]") if flips else self.line(f"add {value} {value}")
        for at, new in np.ndenumerate(values[::-1] if flips else values + values):
            view.set(at, new)
        self.stored(buffer, self.line(f"store {view.name} {value}"))

    def deactivate(self, buffer):
        view = self.part(self.whole(buffer))
        covered = set(view.positions.flat)
        for position in covered:
            buffer.bits[position] = 0
        buffer.active &= {buffer.origin(k) for k in range(len(buffer.bits)) if k not in covered}
        self.stored(buffer, self.line(f"deactivate {view.name}"))

    def visit_leaves(self, buffer):
        """Gives each active leaf the sum of its halo, plus 1, in a second grid; and hashes their order."""
        rank, leaf = len(buffer.leaf), buffer.leaf
        sums = self.line(f"alloc dtype=u64 shape={list(buffer.shape)} blocks={[leaf]}")
        digest = self.line("alloc dtype=u32 shape=[]")
        padded = self.line(f"pad {self.line(f'load {buffer.name}')} before={[1] * rank} after={[1] * rank}")
        counter = self.line(f"active {buffer.name} kind={self.random.choice(['serial', 'parallel'])}")
        origin = [self.line(f"origin {counter} axis={axis}") for axis in range(rank)]
        halo = self.line(f"shrink {padded} {words(origin)} shape={[n + 2 for n in leaf]}")
        halo = self.line(f"cast {halo} dtype=u64")
        total = self.line(f"reduce {self.line(f'window {halo} shape={[3] * rank}')} op=add "
                          f"axes={list(range(rank, 2 * rank))}")
        effect = self.line(f"store {self.line(f'shrink {sums} {words(origin)} shape={leaf}')} "
                           + self.line(f"add {total} 1"))
        sums = self.line(f"after {sums} {self.line(f'end {effect} {counter}')}")

        counter = self.line(f"active {buffer.name}")
        value = self.line(f"load {digest}")
        for axis in range(rank):
            coordinate = self.line(f"cast {self.line(f'origin {counter} axis={axis}')} dtype=u32")
            value = self.line(f"add {self.line(f'mul {value} 31')} {self.line(f'add {coordinate} 1')}")
        effect = self.line(f"store {self.line(f'after {digest} {counter}')} {value}")
        digest = self.line(f"after {digest} {self.line(f'end {effect} {counter}')}")

        source = np.pad(buffer.contents().astype(np.uint64), 1)
        expected, number = np.zeros(buffer.shape, np.uint64), 0
        for origin in sorted(buffer.active):
            own = expected[tuple(slice(first, first + n) for first, n in zip(origin, leaf))]
            own += np.uint64(1)
            for step in itertools.product(range(3), repeat=rank):
                own += source[tuple(slice(at + k, at + k + n) for at, k, n in zip(origin, step, leaf))]
            for first in origin:
                number = (number * 31 + first + 1) % 2**32
        self.output(self.line(f"load {sums}"), "u64", expected)
        self.output(self.line(f"load {digest}"), "u32", np.array(number))
