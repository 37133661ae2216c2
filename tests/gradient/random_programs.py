"""Seeded random programs in f64, whose values stay small enough for finite differences."""
import math
import random

import numpy as np

from differences import program


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []

    def line(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def arithmetic(self, a, b):
        line, pick = self.line, self.random.choice
        kind = pick("add sub mul mul fma min max where div smooth positive abs".split())
        if kind == "fma":
            return line(f"fma {a} {pick([b, 0.5])} {b}")
        if kind == "where":
            return line(f"where {line(f'cmplt {a} 0.123')} {a} {b}")
        if kind == "div":
            return line(f"div {a} {line(f'fma {b} {b} 1')}")
        if kind == "smooth":
            return line(f"{pick(['exp', 'cos', 'neg'])} {line(f'sin {a}')}")
        if kind == "positive":
            return line(f"{pick(['sqrt', 'log'])} {line(f'fma {a} {a} 0.5')}")
        return line(f"abs {line(f'add {a} 0.123')}" if kind == "abs" else f"{kind} {a} {b}")


class Tensors(Writer):
    def shape(self):
        return [self.random.randint(1, 4) for _ in range(self.random.randint(1, 3))]

    def step(self, name, shape, values):
        line, pick, between = self.line, self.random.choice, self.random.randint
        rank, axis, fold = len(shape), self.random.randrange(len(shape)), pick(["add", "mul", "min", "max"])
        kind = pick("math math math math reshape permute flip expand pad window concat shrink gather scatter "
                    "reduce scan memory".split())
        new = list(shape)
        if kind == "math":
            other, its = pick([(n, s) for n, s in values if all(1 in pair or pair[0] == pair[1]
                                                                for pair in zip(s[::-1], shape[::-1]))])
            return line(f"add {self.arithmetic(name, other)} {self.arithmetic(other, name)}"), list(
                np.broadcast_shapes(shape, its))
        if kind == "reshape":
            self.random.shuffle(new)
            new = pick([new, [math.prod(shape)], new + [1]])
            return line(f"reshape {name} shape={new}"), new
        if kind == "permute":
            axes = self.random.sample(range(rank), rank)
            return line(f"permute {name} axes={axes}"), [shape[k] for k in axes]
        if kind == "flip":
            return line(f"flip {name} axes=[{axis}]"), new
        if kind == "expand":
            new = [2] + [3 if extent == 1 else extent for extent in shape]
            return line(f"expand {name} shape={new}"), new
        if kind == "pad":
            before, after = ([pick([0, 0, 1, 2, 5]) for _ in shape] for _ in range(2))
            mode = pick(["constant", "edge", "reflect", "wrap"])
            return line(f"pad {name} before={before} after={after} mode={mode}"), list(
                map(sum, zip(shape, before, after)))
        if kind == "window":
            stride, dilation = ([between(1, 3) for _ in shape[axis:]] for _ in range(2))
            taps = [between(1, (extent - 1) // d + 1) for extent, d in zip(shape[axis:], dilation)]
            new[axis:] = [(e - (t - 1) * d - 1) // s + 1
                          for e, t, s, d in zip(shape[axis:], taps, stride, dilation)]
            return line(f"window {name} shape={taps} stride={stride} dilation={dilation}"), new + taps
        if kind == "concat":
            new[axis] *= 2
            return line(f"concat {line(f'cos {name}')} {name} axis={axis}"), new
        if kind in ("shrink", "memory"):
            new = [between(1, extent) for extent in shape]
            offsets = " ".join(pick([str(between(0, e - n)), line(f"min %offset {e - n}")])
                               for e, n in zip(shape, new))
            part = line(f"shrink {name} {offsets} shape={new}")
            if kind == "shrink":
                return part, new
            buffer = line(f"alloc dtype=f64 shape={shape}")
            line(f"store {buffer} {line(f'flip {name} axes=[0]')}")
            place = line(f"shrink {buffer} {offsets} shape={new}")
            gate = pick(["", line(f"cmplt {part} 0.123")])
            stores = " ".join([*(text.split()[0] for text in self.lines if f"store {buffer} " in text),
                               line(f"store {place} {line(f'sin {part}')} {gate}")])
            return line(f"load {line(f'after {buffer} {stores}')}"), shape
        if kind == "gather":
            new[axis] = between(1, 5)
            index = line(f"const {[self.random.randrange(shape[axis]) for _ in range(new[axis])]}")
            return line(f"gather {name} {index} axis={axis}"), new
        name = line(f"sin {name}")
        if kind == "scatter":
            index = line(f"mod {line(f'iota shape={shape} axis={axis}')} 3")
            return line(f"clamp {line(f'scatter {index} {name} shape=[3] op={fold}')} -99 99"), [3]
        if kind == "scan":
            return line(f"scan {name} op={fold} axis={axis}"), new
        axes = self.random.sample(range(rank), between(1, rank))
        return line(f"reduce {name} op={fold} axes={axes} keep=true"), [
            1 if k in axes else extent for k, extent in enumerate(shape)]

    def text(self):
        params = {"a": self.shape(), "b": self.shape(), "at": ("u8", [])}
        values = [(self.line(f"load %{name}"), params[name]) for name in "ab"]
        while len(values) < 12:
            kept = len(self.lines)
            name, shape = self.step(*self.random.choice(values[-3:]), values)
            if math.prod(shape) > 300 or len(shape) > 6:
                del self.lines[kept:]
            else:
                values.append((name, [int(extent) for extent in shape]))
        for output, (name, shape) in zip("yz", values[-2:]):
            params[output] = shape
            self.line(f"store %{output} {name}")
        return program(params, "\n".join(["%offset = load %at"] + self.lines))


class Nests(Writer):
    """Loops over buffers whose every extent is %n. Most are maps, stencils and sums; some are anything."""

    def __init__(self, seed):
        super().__init__(seed)
        self.ranks = {"%a": 2, "%b": 1, "%y": 2, "%z": 1, "%t": 2, "%s": 0}
        self.last = {}

    def offset(self, loops):
        line, pick = self.line, self.random.choice
        if not loops or self.random.random() < 0.1:
            return pick(["0", "2", "%last"])
        i = pick(loops)
        kind = pick(["plain"] * 4 + ["shifted", "stencil", "stencil", "falling", "loaded"])
        if kind == "plain":
            return i
        if kind == "falling":
            return line(f"sub %last {i}")
        if kind == "loaded":
            byte = line(f"load {line(f'shrink %at {i} shape=[]')}")
            return line(f"mod {line(f'cast {byte} dtype=i32')} %n")
        total = line(f"add {line(f'mul {i} {pick([1, 1, 2, -1])}')} {pick([-2, -1, 0, 1])}")
        if kind == "stencil":
            total = line(f"{pick(['add', 'sub'])} {total} {line(f'mul {pick(loops)} {pick([1, 1, 2])}')}")
        if self.random.random() < 0.3:
            return line(f"mod {line(f'max {total} 0')} %n")
        if self.random.random() < 0.3:
            return line(f"add {line(f'clamp {total} -1 2')} 1")
        return line(f"clamp {total} 0 %last")

    def view(self, buffer, offsets, loops):
        needs = " ".join(loops + ([self.last[buffer]] if buffer in self.last else []))
        now = self.line(f"after {buffer} {needs}") if needs else buffer
        return self.line(f"shrink {now} {' '.join(offsets)} shape=[]") if offsets else now

    def value(self, loops, sources, depth=2):
        if depth > 0 and self.random.random() < 0.7:
            return self.arithmetic(*(self.value(loops, sources, depth - 1) for _ in range(2)))
        buffer = self.random.choice(sources)
        offsets = [self.offset(loops) for _ in range(self.ranks[buffer])]
        return self.line(f"load {self.view(buffer, offsets, loops)}")

    def statement(self, loops, targets, wild):
        line, pick = self.line, self.random.choice
        buffer = pick(targets)
        rank = self.ranks[buffer]
        offsets = ([self.offset(loops) for _ in range(rank)] if wild else (loops + ["1"] * rank)[:rank])
        sources = [name for name in self.ranks
                   if wild or name not in targets or self.ranks[name] == 0 != rank]
        value = line(f"sin {self.value(loops, sources)}")
        place = self.view(buffer, offsets, loops)
        kind = pick(["set", "add", "add", "sub", "fma", "mul", "max"] if wild else
                    ["add", "sub", "fma"] if len(loops) > rank else ["set", "set", "add", "mul"])
        if kind != "set":
            old = line(f"load {place}")
            value = line(f"fma {value} 0.5 {old}" if kind == "fma" else f"{kind} {old} {value}")
        gate = line(f"cmplt {self.value(loops, ['%a', '%b'], 0)} 0.5") if self.random.random() < 0.2 else ""
        self.last[buffer] = line(f"store {place} {value} {gate}")
        return [(buffer, self.last[buffer])]

    def loop(self, loops, targets, wild):
        bounds = ["%n", "%n", "3", "%last"] + (["%some", "%none"] + loops if wild else [])
        counter = self.line(f"range {self.random.choice(bounds)}")
        loops, own, effects = loops + [counter], None, []
        if self.random.random() < 0.3:
            own = self.line(f"alloc {counter} dtype=f64 shape=[]")
            self.ranks[own], targets = 0, targets + [own]
        for _ in range(self.random.randint(1, 3)):
            deeper = len(loops) < 3 and self.random.random() < 0.5
            effects += (self.loop if deeper else self.statement)(loops, targets, wild)
        end = self.line(f"end {self.line('group ' + ' '.join(effect for _, effect in effects))} {counter}")
        self.ranks.pop(own, None)
        self.last |= {buffer: end for buffer, _ in effects}
        return [(buffer, end) for buffer, _ in effects]

    def text(self):
        for targets in (["%t"], [self.random.choice(["%s", "%b", "%z"])], ["%y"]):
            wild = self.random.random() < 0.35
            self.loop([], targets + (["%z", "%s"] if wild else []), wild)
        self.statement([], ["%z"], True)
        square, row = ["%n", "%n"], ["%n"]
        return program({"a": square, "b": row, "y": square, "z": row, "at": ("u8", row)}, "\n".join([
            "%n = size 4; %last = sub %n 1; %t = alloc dtype=f64 shape=[%n, %n]",
            "%s = alloc dtype=f64 shape=[]",
            "%first = shrink %at 0 shape=[]; %byte = load %first; %wide = cast %byte dtype=i32",
            "%some = min %wide %n; %none = sub %n 9", *self.lines]))
