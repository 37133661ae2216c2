"""The programs of examples/layouts in Taichi and ONNX Runtime, with the same blocks where they have any.

Each gives a call to time, which has run once; and Taichi's also give one that reads the result.
"""
import contextlib
import os
from typing import Any, Callable

import numpy as np
import onnx
import onnxruntime
import taichi as ti

Array = np.ndarray[Any, Any]
THREADS = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
Passed: Any = ti.types.ndarray()


def start() -> None:
    with contextlib.redirect_stdout(None):
        ti.init(arch=ti.cpu, cpu_max_num_threads=THREADS, log_level=ti.ERROR, offline_cache=False)


def sparse_grid() -> tuple[Any, Any]:
    grid, top = ti.field(ti.f32), ti.root.pointer(ti.ij, 64)
    top.pointer(ti.ij, 64).dense(ti.ij, 16).place(grid)
    return grid, top


def heat(cells: Array, values: Array) -> tuple[Callable[[], object], Callable[[Array], Array]]:
    start()
    now, after = sparse_grid()[0], sparse_grid()[0]

    @ti.kernel
    def fill(at: Passed, given: Passed):
        for k in given:
            now[at[k, 0], at[k, 1]] = given[k]

    @ti.kernel
    def step():
        for i, j in now:
            around = now[i - 1, j] + now[i + 1, j] + now[i, j - 1] + now[i, j + 1]
            after[i, j] = now[i, j] * 0.5 + around * 0.125

    @ti.kernel
    def copy(at: Passed, out: Passed):
        for k in out:
            out[k] = after[at[k, 0], at[k, 1]]

    def read(at: Array) -> Array:
        copy(at, out := np.zeros(len(at), np.float32))
        return out

    fill(cells, values)
    step()
    return step, read


def particles(positions: Array) -> tuple[Callable[[], object], Callable[[], Array]]:
    start()
    grid, top = sparse_grid()
    where, density = ti.Vector.field(2, ti.f32, len(positions)), ti.field(ti.f32, len(positions))
    where.from_numpy(positions)

    @ti.kernel
    def there_and_back():
        for p in where:
            cell = ti.math.clamp(ti.floor(where[p], ti.i32), 0, 65534)
            far = where[p] - ti.floor(where[p])
            for i, j in ti.static(ti.ndrange(2, 2)):
                grid[cell + (i, j)] += (far[0] if i else 1 - far[0]) * (far[1] if j else 1 - far[1])
        for p in where:
            cell = ti.math.clamp(ti.floor(where[p], ti.i32), 0, 65534)
            far = where[p] - ti.floor(where[p])
            total = 0.0
            for i, j in ti.static(ti.ndrange(2, 2)):
                total += grid[cell + (i, j)] * (far[0] if i else 1 - far[0]) * (far[1] if j else 1 - far[1])
            density[p] = total

    def step() -> None:
        top.deactivate_all()
        there_and_back()

    step()
    return step, density.to_numpy


def life(cells: Array) -> tuple[Callable[[], object], Callable[[], Array], Callable[[], object]]:
    """With bit_vectorize, this rule stores only zeros. So it goes a cell at a time, and the last call is a
    mere copy by whole words, which any Life by words must be slower than."""
    start()
    side, margin = len(cells), 1024
    now, after = (ti.field(ti.types.quant.int(1, False)) for _ in range(2))
    blocks = ti.root.pointer(ti.ij, side // margin + 2)
    for field in (now, after):
        blocks.dense(ti.ij, (margin, margin // 32)).quant_array(ti.j, 32, max_num_bits=32).place(field)

    @ti.kernel
    def fill(given: Passed):
        for i, j in given:
            now[i + margin, j + margin] = ti.cast(given[i, j], ti.u32)

    @ti.kernel
    def copy_words():
        ti.loop_config(bit_vectorize=True)
        for i, j in now:
            after[i, j] = now[i, j]

    @ti.kernel
    def step():
        for i, j in now:
            count = ti.u32(0)
            for down, across in ti.static(ti.ndrange((-1, 2), (-1, 2))):
                if ti.static(down != 0 or across != 0):
                    count += ti.cast(now[i + down, j + across], ti.u32)
            after[i, j] = (count == 3) | ((count == 2) & (now[i, j] == 1))

    @ti.kernel
    def copy(out: Passed):
        for i, j in out:
            out[i, j] = ti.cast(after[i + margin, j + margin], ti.u8)

    def read() -> Array:
        copy(out := np.zeros_like(cells))
        return out

    fill(cells)
    copy_words()
    step()
    return step, read, copy_words


def matvec4(pairs: Array, scales: Array, x: Array) -> Callable[[], Array]:
    """MatMulNBits as it is by default, which leaves x in f32."""
    outputs, blocks = scales.shape
    node = onnx.helper.make_node("MatMulNBits", ["x", "codes", "scales"], ["y"], domain="com.microsoft",
                                 K=len(x), N=outputs, bits=4, block_size=len(x) // blocks)
    given, made = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, n])
                   for name, n in (("x", len(x)), ("y", outputs))]
    weights = [onnx.numpy_helper.from_array(pairs.reshape(outputs, blocks, -1), "codes"),
               onnx.numpy_helper.from_array(scales.reshape(-1), "scales")]
    graph = onnx.helper.make_graph([node], "product", [given], [made], weights)
    model = onnx.helper.make_model(graph, ir_version=10,
                                   opset_imports=[onnx.helper.make_opsetid("", 21),
                                                  onnx.helper.make_opsetid("com.microsoft", 1)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: np.asarray(session.run(None, {"x": x[None]})[0][0])
