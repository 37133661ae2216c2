"""Real networks as ONNX files, with their inputs. The weights come from the model hub."""
import sys
import warnings
from pathlib import Path
from typing import Any, Callable

import numpy as np
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/python"))
import embeddings  # noqa: E402
import gpt2  # noqa: E402

Inputs = dict[str, NDArray[Any]]
PAST = 63


def export(module: torch.nn.Module, inputs: Inputs, path: Path, axes: dict[str, dict[int, str]]) -> None:
    if not path.exists():
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(module.eval(), tuple(map(torch.from_numpy, inputs.values())), path,
                              dynamo=False, input_names=list(inputs), dynamic_axes=axes, opset_version=17)


def classifier(name: str, pretrained: bool, path: Path) -> tuple[Path, Inputs]:
    torch.manual_seed(0)
    inputs = {"image": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}
    module = timm.create_model(name, pretrained=pretrained)
    if not pretrained:  # its norms take their statistics from this image, or the signal would die out
        for _ in range(50):
            module(torch.from_numpy(inputs["image"]))
    export(module, inputs, path, {})
    return path, inputs


def minilm(path: Path) -> tuple[Path, Inputs]:
    sentence = "A verifier proves every view in bounds, and an interpreter says what a program means. " * 4
    inputs = {name: ids[:, :64].copy() for name, ids in embeddings.tokenized([sentence]).items()}
    return Path(hf_hub_download(embeddings.REPOSITORY, "onnx/model.onnx")), inputs


class Gpt2Step(torch.nn.Module):
    """One more token, with a cache of [heads, past, depth] for each layer's keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.GPT2LMHeadModel.from_pretrained(gpt2.REPOSITORY)

    def forward(self, token: torch.Tensor, *cache: torch.Tensor) -> tuple[torch.Tensor, ...]:
        body: Any = self.model.transformer
        past = cache[0].shape[1]
        x, rows = body.wte(token) + body.wpe(torch.arange(past, past + 1)), []
        for block, keys, values in zip(body.h, cache[::2], cache[1::2]):
            q, k, v = block.attn.c_attn(block.ln_1(x)).view(3, gpt2.HEADS, 1, -1)
            shares = (q @ torch.cat([keys, k], 1).transpose(1, 2) / 8).softmax(-1)
            x = x + block.attn.c_proj((shares @ torch.cat([values, v], 1)).view(1, -1))
            x = x + block.mlp(block.ln_2(x))
            rows += [k, v]
        return self.model.lm_head(body.ln_f(x)), *rows


def gpt2_token(path: Path) -> tuple[Path, Inputs]:
    cache = np.random.default_rng(0).standard_normal((2 * gpt2.LAYERS, gpt2.HEADS, PAST, 64), np.float32)
    inputs = {"token": np.array([464]), **{f"cache_{k}": each for k, each in enumerate(cache)}}
    export(Gpt2Step(), inputs, path, {name: {1: "past"} for name in list(inputs)[1:]})
    return path, inputs


def error_of_gpt2_example(steps: int = 12) -> float:
    """Of examples/python/gpt2.py's logits, over the largest of those that transformers gives."""
    tokens = transformers.AutoTokenizer.from_pretrained(gpt2.REPOSITORY)(gpt2.PROMPT)["input_ids"]
    got = np.array([logits for _, logits in zip(range(steps), gpt2.logits_of(gpt2.read_weights(), tokens))])
    with torch.no_grad():
        wanted = Gpt2Step().model(torch.tensor([[*tokens, *got.argmax(1)[:-1]]])).logits[0, -steps:].numpy()
    return float(np.abs(got - wanted).max() / np.abs(wanted).max())


# Each takes the path at which it may keep its file. The hub's copy of MobileNet is not needed to time it.
NETWORKS: dict[str, Callable[[Path], tuple[Path, Inputs]]] = {
    "resnet18": lambda path: classifier("resnet18.a1_in1k", True, path),
    "mobilenet_v2": lambda path: classifier("mobilenetv2_100", False, path),
    "minilm": minilm,
    "gpt2_token": gpt2_token,
}
