"""Large programs of several shapes, for timing the verifier and the lowering."""
from typing import Callable


def chain(lines: int) -> str:
    """One long chain of arithmetic."""
    body = [f"%v{n + 1} = {('add', 'mul')[n % 2]} %v{n} 1.5" for n in range(lines - 3)]
    return "\n".join(["%x = param slot=0 dtype=f32 shape=[]", "%v0 = load %x", *body,
                      f"%done = store %x %v{len(body)}\n"])


def one_buffer(lines: int) -> str:
    """Loads and stores of one buffer, each after the last."""
    steps = [f"%p{n} = shrink %x{n} {n % 64} shape=[]\n"
             f"%v{n} = load %p{n}\n"
             f"%w{n} = add %v{n} 1.0\n"
             f"%s{n} = store %p{n} %w{n}\n"
             f"%x{n + 1} = after %x{n} %s{n}\n" for n in range(lines // 5)]
    return "%x0 = param slot=0 dtype=f32 shape=[64]\n" + "".join(steps)


def loops(lines: int, kind: str) -> str:
    """Successive loops that update one buffer. Their bounds differ, so few race proofs are alike."""
    steps = [f"%i{n} = range {2 + n % 1000} kind={kind}\n"
             f"%p{n} = shrink %x{n} %i{n} shape=[]\n"
             f"%v{n} = load %p{n}\n"
             f"%w{n} = add %v{n} 1.0\n"
             f"%s{n} = store %p{n} %w{n}\n"
             f"%e{n} = end %s{n} %i{n}\n"
             f"%x{n + 1} = after %x{n} %e{n}\n" for n in range(lines // 7)]
    return "%x0 = param slot=0 dtype=f32 shape=[1024]\n" + "".join(steps)


def tensors(lines: int) -> str:
    """Each step scales a matrix and takes away its rows' sums, so each needs a buffer."""
    steps = [f"%m{n} = mul %v{n} 0.5\n"
             f"%s{n} = reduce %m{n} op=add axes=[1]\n"
             f"%c{n} = reshape %s{n} shape=[64, 1]\n"
             f"%b{n} = expand %c{n} shape=[64, 64]\n"
             f"%v{n + 1} = sub %m{n} %b{n}\n" for n in range(lines // 5)]
    return ("%a = param slot=0 dtype=f32 shape=[64, 64]\n%out = param slot=1 dtype=f32 shape=[64, 64]\n"
            "%v0 = load %a\n" + "".join(steps) + f"%done = store %out %v{len(steps)}\n")


def stencils(count: int) -> str:
    """A chain of 3x3 box blurs. Inlining them all would take 9^count loads a pixel."""
    steps = [f"%p{n} = pad %v{n} before=[1, 1] after=[1, 1] mode=edge\n"
             f"%w{n} = window %p{n} shape=[3, 3]\n"
             f"%s{n} = reduce %w{n} op=add axes=[2, 3]\n"
             f"%v{n + 1} = div %s{n} 9.0\n" for n in range(count)]
    return ("%a = param slot=0 dtype=f32 shape=[512, 512]\n%out = param slot=1 dtype=f32 shape=[512, 512]\n"
            "%v0 = load %a\n" + "".join(steps) + f"%done = store %out %v{count}\n")


SHAPES: dict[str, Callable[[int], str]] = {
    "one long chain": chain,
    "small loops": lambda lines: loops(lines, "serial"),
    "stores and loads of one buffer": one_buffer,
    "parallel loops": lambda lines: loops(lines, "parallel"),
}
