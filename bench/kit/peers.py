"""Prints the milliseconds that PyTorch's own operator takes on the GPU, for each program that has one."""
import json
import statistics
from pathlib import Path
from typing import Any, Callable

import torch
import torch.nn.functional as F

torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False  # uirc's floats are whole

# The operator, and the shapes of its arguments, by the names of the program's sizes.
PEERS: dict[str, tuple[Callable[..., Any], list[str]]] = {
    "softmax": (lambda x: x.softmax(1), ["rows columns"]),
    "layer_norm": (lambda x, w, b: F.layer_norm(x, w.shape, w, b), ["rows columns", "columns", "columns"]),
    "matmul": (torch.matmul, ["m k", "k n"]),
    "sum": (torch.sum, ["n"]),
    "mean_mid": (lambda x: x.mean(1), ["outer mid inner"]),
    "blur3": (lambda x: F.avg_pool2d(x, 3, 1, 1), ["1 h w"]),
    "box7": (lambda x: F.avg_pool2d(x, 7, 1, 3), ["1 h w"]),
    "attention": (F.scaled_dot_product_attention, ["1 heads tokens depth"] * 3),
    "conv_channels": (lambda x, w: F.conv2d(x, w, padding=1), ["1 inputs h w", "outputs inputs 3 3"]),
}


def milliseconds(operator: Callable[..., Any], arguments: list[torch.Tensor]) -> float:
    """As the harness does, it keeps the GPU busy ahead of the first event."""
    event: Any = torch.cuda.Event
    samples = []
    for _ in range(30):
        start, stop = event(enable_timing=True), event(enable_timing=True)
        operator(*arguments)
        start.record()
        operator(*arguments)
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop))
    return float(statistics.median(samples[10:]))


def main() -> None:
    for name, sizes in json.loads(Path(__file__).with_name("sizes.json").read_text()).items():
        if peer := PEERS.get(name.partition(".")[2]):
            shapes = [[int(sizes.get(word, word)) for word in shape.split()] for shape in peer[1]]
            print(name, milliseconds(peer[0], [torch.rand(shape, device="cuda") for shape in shapes]))


if __name__ == "__main__":
    main()
