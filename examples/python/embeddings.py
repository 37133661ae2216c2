"""Sentence embeddings with MiniLM, from its ONNX file. It needs uir[onnx], huggingface_hub and tokenizers.

    python embeddings.py "A cat sits on the mat." "A kitten is on the rug." "Shares fell on Monday."
"""
import sys
from collections.abc import Sequence

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import uir
import uir.onnx

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = ["A cat sits on the mat.", "A kitten is on the rug.", "Shares fell on Monday."]


def tokenized(sentences: Sequence[str]) -> dict[str, NDArray[np.int64]]:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()
    encodings = tokenizer.encode_batch(list(sentences))
    return {"input_ids": np.array([each.ids for each in encodings]),
            "attention_mask": np.array([each.attention_mask for each in encodings]),
            "token_type_ids": np.array([each.type_ids for each in encodings])}


@uir.jit
def similarities(tokens: uir.Tensor, mask: uir.Tensor) -> uir.Tensor:
    """The cosines between the sentences, each of which is the mean of its tokens."""
    sentences = uir.normalize((tokens * mask[..., None].astype(np.float32)).sum(axis=1))
    return sentences @ sentences.T


def main(sentences: Sequence[str]) -> None:
    model = uir.onnx.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    inputs = tokenized(sentences)
    cosines = similarities(model(**inputs)["last_hidden_state"], inputs["attention_mask"])
    for row, sentence in zip(cosines, sentences):
        print(*(f"{cosine:5.2f}" for cosine in row), "", sentence)


if __name__ == "__main__":
    main(sys.argv[1:] or SENTENCES)
