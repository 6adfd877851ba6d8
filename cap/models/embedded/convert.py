"""Turns a SmolLM2 checkpoint (Llama layers, byte-pair vocabulary) into quantised GGUF, without torch."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray

CHECKPOINT_FILES = ("config.json", "tokenizer.json", "model.safetensors")

_ROWS_AT_ONCE = 256
"""Few enough to stay in the processor's cache while they are quantised."""


class _Checked(np.ndarray[Any, Any]):
    def tofile(self, file: Any, *_: Any, **__: Any) -> None:
        """numpy's own drops its last buffer in silence when the disk is full."""
        file.write(self.tobytes())


def convert(checkpoint: Path, target: Path, track: Callable[[list[str]], Iterable[str]] = iter) -> None:
    """Write `target` one tensor at a time. `track` wraps the loop over tensors, to show progress."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    tensors = _read_tensors(checkpoint / "model.safetensors")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _describe_layers(writer, config)
        _describe_vocabulary(writer, config, json.loads((checkpoint / "tokenizer.json").read_bytes()))
        for name, tensor in tensors.items():
            precision = _precision(name, tensor)
            block, block_bytes = gguf.GGML_QUANT_SIZES[precision]
            gguf_name = names.get_name(name, try_suffixes=(".weight",))
            if gguf_name is None:
                raise ValueError(f"{name} is not a Llama tensor")
            size = tensor.size // block * block_bytes
            writer.add_tensor_info(gguf_name, tensor.shape, np.dtype(np.float32), size, precision)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name in track(list(tensors)):
            tensor = tensors[name]
            if head_count := heads.get(name.split(".")[-2]):
                tensor = interleave_rotary_halves(tensor, head_count)
            writer.write_tensor_data(_quantised(tensor, _precision(name, tensor)).view(_Checked))
    finally:
        writer.close()


def interleave_rotary_halves(weight: NDArray[Any], heads: int) -> NDArray[Any]:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    rows = np.arange(len(weight)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return weight[rows.ravel()]


def _read_tensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    """The raw bits of each bfloat16 tensor, mapped rather than loaded."""
    content = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        first, last = entry["data_offsets"]
        tensors[name] = np.asarray(content[start + first : start + last]).view("<u2").reshape(entry["shape"])
    return tensors


def _precision(name: str, tensor: NDArray[np.uint16]) -> Precision:
    if tensor.ndim == 1:
        return Precision.F32
    # The embeddings also score the output tokens, where four bits cost the most accuracy.
    return Precision.Q8_0 if "embed_tokens" in name else Precision.Q4_0


def _quantised(bits: NDArray[np.uint16], precision: Precision) -> NDArray[Any]:
    chunks = (bits[row : row + _ROWS_AT_ONCE] for row in range(0, len(bits), _ROWS_AT_ONCE))
    floats = ((chunk.astype(np.uint32) << 16).view(np.float32) for chunk in chunks)
    return np.concatenate([gguf.quantize(chunk, precision) for chunk in floats])


def _describe_layers(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_vocabulary(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
