"""Architectures from transformers, with two narrow layers. They can only be traced."""

from typing import Any, Dict, Tuple

import torch
import transformers
from example import Example, example
from torch import Tensor, nn
from weights import images, wake

# It would object to special tokens that lie outside our small vocabulary.
transformers.logging.set_verbosity_error()

WORDS = 100
SMALL: Dict[str, Any] = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 64,
    "initializer_range": 0.2,
}
SMALL_ENCODER_DECODER: Dict[str, Any] = {
    "d_model": 32,
    **{
        f"{side}_{name}": value
        for side in ("encoder", "decoder")
        for name, value in {"layers": 1, "attention_heads": 4, "ffn_dim": 64}.items()
    },
    "init_std": 0.2,
}


class Positional(nn.Module):
    """Tracing passes arguments by position, and returns tensors only."""

    def __init__(self, model: nn.Module, *names: str) -> None:
        super().__init__()
        self.model, self.names = wake(model), names

    def forward(self, *arguments: Tensor) -> Tensor:
        return self.model(**dict(zip(self.names, arguments)))[0]


def sentences(length: int) -> Tuple[Tensor, Tensor]:
    """Tokens and mask of a full row, a left-padded one and a right-padded one."""
    mask = torch.ones(3, length, dtype=torch.long)
    mask[1, : length // 3] = 0
    mask[2, length // 2 :] = 0
    return torch.randint(3, WORDS, mask.shape) * mask, mask


def on_text(model: nn.Module) -> Example:
    tokens, mask = sentences(13)
    wrapped = Positional(model, "input_ids", "attention_mask")
    return example(wrapped, sentences(8), (tokens[1:], mask[1:]))


def bert() -> Example:
    return on_text(transformers.BertModel(transformers.BertConfig(vocab_size=WORDS, **SMALL)))


def gpt2() -> Example:
    config = transformers.GPT2Config(vocab_size=WORDS, use_cache=False, **SMALL)
    return on_text(transformers.GPT2LMHeadModel(config))


def llama() -> Example:
    config = transformers.LlamaConfig(
        vocab_size=WORDS, num_key_value_heads=2, use_cache=False, **SMALL
    )
    return on_text(transformers.LlamaForCausalLM(config))


def deberta() -> Example:
    config = transformers.DebertaV2Config(
        vocab_size=WORDS,
        relative_attention=True,
        position_buckets=8,
        pos_att_type=["p2c", "c2p"],
        **SMALL,
    )
    return on_text(transformers.DebertaV2Model(config))


def gemma2() -> Example:
    config = transformers.Gemma2Config(
        vocab_size=WORDS,
        head_dim=8,
        num_key_value_heads=2,
        sliding_window=4,
        use_cache=False,
        **SMALL,
    )
    return on_text(transformers.Gemma2Model(config))


def dinov2() -> Example:
    wrapped = Positional(
        transformers.Dinov2Model(transformers.Dinov2Config(**SMALL)), "pixel_values"
    )
    return example(wrapped, images(1, 28, 28), images(2, 42, 42))


def t5() -> Example:
    config = transformers.T5Config(
        vocab_size=WORDS, d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4, use_cache=False
    )
    model = transformers.T5ForConditionalGeneration(config)
    wrapped = Positional(model, "input_ids", "attention_mask", "decoder_input_ids")
    return example(wrapped, (*sentences(8), sentences(5)[0]), (*sentences(21), sentences(9)[0]))


def whisper() -> Example:
    config = transformers.WhisperConfig(
        vocab_size=WORDS,
        num_mel_bins=8,
        max_source_positions=10,
        pad_token_id=0,
        use_cache=False,
        **SMALL_ENCODER_DECODER,
    )
    wrapped = Positional(transformers.WhisperModel(config), "input_features", "decoder_input_ids")
    return example(wrapped, *[(torch.randn(3, 8, 20), sentences(n)[0]) for n in (5, 9)])


def clip() -> Example:
    config = transformers.CLIPConfig(
        text_config={"vocab_size": WORDS, "eos_token_id": 2, **SMALL},
        vision_config={"image_size": 32, "patch_size": 8, **SMALL},
    )
    wrapped = Positional(
        transformers.CLIPModel(config), "input_ids", "attention_mask", "pixel_values"
    )
    return example(wrapped, (*sentences(8), images(2, 32, 32)), (*sentences(13), images(3, 32, 32)))


def wav2vec2() -> Example:
    config = transformers.Wav2Vec2Config(conv_dim=(16,) * 7, num_conv_pos_embeddings=16, **SMALL)
    wrapped = Positional(transformers.Wav2Vec2ForCTC(config), "input_values")
    return example(wrapped, torch.randn(1, 3000), torch.randn(2, 4000))


def detr() -> Example:
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 16], depths=[1, 1], out_features=["stage2"]
    )
    config = transformers.DetrConfig(
        backbone_config=backbone, num_queries=6, **SMALL_ENCODER_DECODER
    )
    wrapped = Positional(transformers.DetrForObjectDetection(config), "pixel_values")
    return example(wrapped, images(1, 32, 32), images(2, 48, 40))
