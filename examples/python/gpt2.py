"""GPT-2 writes on from a prompt. It needs huggingface_hub, safetensors and tokenizers.

    python gpt2.py "Alan Turing theorized that computers would one day become" 20

The cache's length is a free size, so one compiled kernel serves every token after the first.
"""
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import uir
from uir import Tensor

REPOSITORY = "openai-community/gpt2"
LAYERS, HEADS, FEATURES, POSITIONS = 12, 12, 768, 1024
PROMPT = "Alan Turing theorized that computers would one day become"
Weights = Mapping[str, NDArray[Any]]


def step(weights: Mapping[str, Tensor], tokens: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
    """The logits after the last token, and the tokens' rows for the cache: [past, layer, 2 * features]."""
    def norm(x: Tensor, name: str) -> Tensor:
        return uir.layer_norm(x, weight=weights[name + ".weight"], bias=weights[name + ".bias"])

    def dense(x: Tensor, name: str) -> Tensor:
        return x @ weights[name + ".weight"] + weights[name + ".bias"]

    past = cache.shape[0]
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][past:past + tokens.shape[0]]
    rows = []
    for layer in range(LAYERS):
        projected = dense(norm(x, f"h.{layer}.ln_1"), f"h.{layer}.attn.c_attn")
        rows.append(projected[:, FEATURES:])
        keys, values = uir.split(uir.concatenate([cache[:, layer], rows[-1]]), 2, axis=1)
        blend = uir.multi_head_attention(projected[:, :FEATURES], keys, values, HEADS, causal=True)
        x = x + dense(blend, f"h.{layer}.attn.c_proj")
        hidden = uir.gelu_tanh(dense(norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc"))
        x = x + dense(hidden, f"h.{layer}.mlp.c_proj")
    return uir.linear(norm(x[-1], "ln_f"), weights["wte.weight"]), uir.stack(rows, axis=1)


def read_weights() -> Weights:
    stored = safetensors.numpy.load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    # Those that are left out are masks.
    return {name: array for name, array in stored.items() if not name.endswith(".attn.bias")}


def logits_of(weights: Weights, tokens: Sequence[int], **options: Any) -> Iterator[NDArray[np.float32]]:
    """After the prompt, and then after each likeliest token."""
    read_prompt = uir.jit(step, free={"tokens": {0: uir.Dim("count", max=POSITIONS)}}, **options)
    add_token = uir.jit(step, free={"cache": {0: uir.Dim("past", max=POSITIONS - 1, typical=64)}}, **options)
    cache = np.empty((POSITIONS, LAYERS, 2 * FEATURES), np.float32)
    past = 0
    while past + len(tokens) <= POSITIONS:
        logits, rows = (add_token if past else read_prompt)(weights, np.array(tokens), cache[:past])
        cache[past:past + len(tokens)] = rows
        past, tokens = past + len(tokens), [int(logits.argmax())]
        yield logits


def main(prompt: str = PROMPT, count: str = "20") -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    written = zip(range(int(count)), logits_of(read_weights(), tokenizer.encode(prompt).ids))
    print(prompt + tokenizer.decode([int(logits.argmax()) for _, logits in written]))


if __name__ == "__main__":
    main(*sys.argv[1:])
