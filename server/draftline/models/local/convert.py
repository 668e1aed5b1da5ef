"""SmolLM2's safetensors to an 8-bit GGUF file, a tensor at a time and without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (it teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

from draftline.errors import DraftlineError

DESCRIPTIONS = ("config.json", "tokenizer.json")
Q8 = gguf.GGMLQuantizationType.Q8_0

# The model's own template drops tools. This one uses the call format that it was trained on.
CHAT_TEMPLATE = """\
{%- set has_system = messages[0].role == 'system' -%}
{{- '<|im_start|>system\\n' + (messages[0].content if has_system else 'You are a helpful assistant.') -}}
{%- if tools -%}
  {{- '\\n\\nYou have these tools:\\n<tools>' + (tools | tojson) + '</tools>' -}}
  {{- '\\n\\nTo use one, reply with\\n' -}}
  {{- '<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>' -}}
{%- endif -%}
{{- '<|im_end|>\\n' -}}
{%- for message in (messages[1:] if has_system else messages) -%}
  {%- if message.role == 'tool' -%}
    {{- '<|im_start|>user\\n<tool_response>' + message.content + '</tool_response>' -}}
  {%- else -%}
    {{- '<|im_start|>' + message.role + '\\n' + (message.content or '') -}}
  {%- endif -%}
  {%- if message.tool_calls -%}
    {{- '<tool_call>[' -}}
    {%- for call in message.tool_calls -%}
      {{- '{"name": "' + call.function.name + '", "arguments": ' + (call.function.arguments | tojson) -}}
      {{- '}' if loop.last else '}, ' -}}
    {%- endfor -%}
    {{- ']</tool_call>' -}}
  {%- endif -%}
  {{- '<|im_end|>\\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\\n' -}}{%- endif -%}
"""


def check_convertible(source: Path, repo: str) -> None:
    """Another architecture or tokenizer would convert without complaint, and then talk nonsense."""
    config, tokenizer = _descriptions(source)
    splitters = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", ())]
    if (
        config.get("model_type") != "llama"
        or config.get("rope_scaling")
        or splitters != ["Digits", "ByteLevel"]
    ):
        raise DraftlineError(
            f"{repo} has no GGUF file, and only SmolLM2 is converted. Choose a GGUF repository."
        )


def convert(source: Path, target: Path, name: str) -> Iterator[float]:
    """Write `target`, yielding the share that is done."""
    config, tokenizer = _descriptions(source)
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(name)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(source / "model.safetensors", "np") as tensors:
        keys = tensors.keys()
        for key in keys:
            shape = tensors.get_slice(key).get_shape()
            kind = Q8 if len(shape) > 1 else gguf.GGMLQuantizationType.F32
            size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
            gguf_name = f"{names[key.removesuffix('.weight')]}.weight"
            writer.add_tensor_info(gguf_name, shape, np.dtype(np.float32), size, kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, key in enumerate(keys, 1):
            tensor = tensors.get_tensor(key).astype(np.float32)
            if heads := rotary_heads.get(key.split(".")[-2]):
                # transformers keeps the halves of each rotary pair apart; llama.cpp wants them adjacent.
                halves = tensor.reshape(heads, 2, -1, tensor.shape[-1])
                tensor = halves.transpose(0, 2, 1, 3).reshape(tensor.shape)
            writer.write_tensor_data(gguf.quantize(tensor, Q8) if tensor.ndim > 1 else tensor)
            yield done / len(keys)
    writer.close()


def _descriptions(source: Path) -> list[dict[str, Any]]:
    return [json.loads((source / name).read_bytes()) for name in DESCRIPTIONS]


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(CHAT_TEMPLATE)
