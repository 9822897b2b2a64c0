"""Files and weights that others published."""

import importlib.metadata
from pathlib import Path
from typing import List, Tuple

import torch
from example import Call, Example, example
from torch import Tensor, nn
from weights import images


def hum(count: int, rate: int) -> Tensor:
    """Half a second of syllable-like harmonics over faint noise."""
    time = torch.arange(rate // 2) / rate
    pitch = 100 + 80 * torch.rand(count, 1)
    phase = 2 * torch.pi * pitch * (time + 0.3 * time**2)
    voice = sum(torch.sin(k * phase) / (1 + abs(k - 4)) for k in range(1, 20))
    return 0.1 * voice * torch.sin(12 * time).relu() + 0.002 * torch.randn(count, len(time))


def silero_vad() -> Example:
    """Keeps state between the chunks of a stream, and has one network for each sampling rate."""
    package = importlib.metadata.distribution("silero-vad")
    runs = []
    for count, rate, chunk in [(1, 16000, 512), (2, 8000, 256)]:
        chunks = hum(count, rate).split(chunk, dim=1)[:-1]
        runs.append([Call((), "reset_states"), *(Call((each, rate)) for each in chunks)])
    return Example(Path(str(package.locate_file("silero_vad/data/silero_vad.jit"))), runs)


def resnet18() -> Example:
    import timm  # Not every exporter has it.

    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    return example(model, 4 * images(1, 128, 128) - 2, 4 * images(2, 64, 96) - 2)


class SentenceEmbedding(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        words = self.encoder(input_ids=tokens, attention_mask=mask)[0] * mask[..., None]
        return nn.functional.normalize(words.sum(1) / mask.sum(1, keepdim=True))


def minilm() -> Example:
    import transformers  # Not every exporter has it.

    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def encode(*texts: str) -> Tuple[Tensor, Tensor]:
        encoded = tokenizer(list(texts), padding=True, return_tensors="pt")
        return encoded["input_ids"], encoded["attention_mask"]

    return example(
        SentenceEmbedding(transformers.AutoModel.from_pretrained(name)),
        encode("The model loads.", "An old runtime gives the same numbers."),
        encode("Rain.", "Only one file was replaced, and nothing was linked again.", "It works."),
    )


class NextTokens(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def logits(self, tokens: Tensor) -> Tensor:
        return self.model(input_ids=tokens, use_cache=False).logits[0]

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        return self.logits(tokens).argmax(-1)[positions]


def smollm2() -> Example:
    """In bfloat16, as transformers loads it. Near-ties are left out."""
    import transformers  # Not every exporter has it.

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = NextTokens(transformers.AutoModelForCausalLM.from_pretrained(name, dtype="bfloat16"))

    def encode(text: str) -> Tuple[Tensor, Tensor]:
        tokens = tokenizer(text, return_tensors="pt")["input_ids"][:, :30]
        best = model.logits(tokens).float().topk(2).values
        # Four steps of bfloat16, at the size of these logits.
        return tokens, torch.nonzero(best[:, 0] - best[:, 1] >= 0.5)[:, 0]

    return example(
        model,
        encode(
            "The capital of France is Paris, and the capital of Germany is Berlin. Water boils at"
            " one hundred degrees, and the sun rises in the east every morning."
        ),
        encode(
            "Once upon a time, a little girl lived in a small village near the forest. Every day"
            " she walked to school with her brother and their old dog."
        ),
    )


Cache = List[Tuple[Tensor, Tensor]]


class WithCache(nn.Module):
    """Takes the keys and values of the tokens so far, and gives them back with the new ones."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor, past: Cache) -> Tuple[Tensor, Cache]:
        import transformers  # Not every exporter has it.

        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(past):
            cache.update(keys, values, layer)
        logits = self.model(input_ids=tokens, past_key_values=cache, use_cache=True).logits
        return logits[:, -1], [(layer.keys, layer.values) for layer in cache.layers]


def distilgpt2() -> Example:
    import transformers  # Not every exporter has it.

    name = "distilbert/distilgpt2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = WithCache(transformers.AutoModelForCausalLM.from_pretrained(name)).eval()

    def continued(text: str, fresh: int) -> Tuple[Tensor, Cache]:
        tokens = tokenizer(text, return_tensors="pt")["input_ids"]
        return tokens[:, -fresh:].clone(), model(tokens[:, :-fresh], [])[1]

    return example(
        model,
        continued("Once upon a time, a little girl lived in a small village near the", 2),
        continued("The capital of France is Paris, and that of Italy", 3),
    )
