"""Usage: export_programs.py FOLDER. Writes models in float32 and on the CPU, for the options that
change that, and some whose inputs or outputs have names.

Each NAME.FORM takes x.npy, and has its outputs in the folder NAME.
"""

import dataclasses
import sys
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

import numpy
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn
from torch.utils import _pytree as pytree


class Norm(nn.Module):
    """The squares of its input are too large for half."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.rand(8) + 0.5)

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        return self.weight * (wide * wide.pow(2).mean(-1, True).add(1e-6).rsqrt()).to(x.dtype)


class Careful(nn.Module):
    """Each output has another way to ask for float32, or to come back from it."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = Norm()
        self.linear = nn.Linear(8, 8)
        self.layer_norm = nn.LayerNorm(8)
        self.batch_norm = nn.BatchNorm1d(8)
        self.recurrent = nn.GRU(8, 8)
        self.register_buffer("frequencies", torch.rand(8))

    def forward(self, x: Tensor) -> List[Tensor]:
        normed = self.linear(self.norm(x))
        wide = (x * 2).to(torch.float32)
        attention = torch.softmax(wide @ wide.t() * 1e-6, -1, dtype=torch.float32)
        total = torch.zeros(8)
        total += (x + 1).float().square().sum(0)
        written = normed.clone()
        written[torch.arange(2)] = self.norm(x - 1)[:2]
        mask = torch.full([4, 4], -3.4028234663852886e38, dtype=x.dtype).triu()
        heads = normed[None, None]
        queries = heads * torch.arange(4)[:, None]  # The first is masked from all keys.
        return [
            normed,
            self.linear(self.norm((x * 3).float())),  # Two casts up, and one back.
            self.linear((x * 4).float().square() / 1e6),  # None back.
            attention.type_as(x) @ normed,
            (x * 5).abs().sum(dtype=torch.float32)[None] * torch.arange(1, 3) / 1e3,
            total / 1e6,
            (self.frequencies[None].float() * 3000).sin().to(x.dtype) * normed,
            self.layer_norm((x * 6).float().square()),
            self.batch_norm(self.norm(x * 7)),
            torch.cat([normed, self.norm(x * 8)]).where(torch.arange(8) > 2, normed[0]),
            written,
            self.recurrent(normed[:, None], torch.zeros(1, 1, 8, dtype=x.dtype))[0],
            torch.fft.rfft(normed).abs() * torch.linalg.det(normed[:2, :2].exp().triu()),
            functional.scaled_dot_product_attention(queries, heads, heads, mask),
        ]


class Masks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mask", torch.full([4, 8], -1e9).triu(3))

    def forward(self, x: Tensor) -> List[Tensor]:
        low = x < 0
        wide = -(x * 2).float().square()
        return [
            wide.masked_fill(low, -1e9).softmax(-1),
            (wide * 1).masked_fill_(low, -3.4028234663852886e38).softmax(-1),
            x.masked_fill(low, 2e5) / 100,
            (x / 500 + self.mask + torch.full([4, 8], -1e9, dtype=x.dtype).tril(-1)).softmax(-1),
            (x / 500).masked_fill_(torch.ones(4, 8, dtype=torch.bool).triu(), -1e9).softmax(-1),
        ]


class Counter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("total", torch.zeros(8))

    def forward(self, x: Tensor) -> List[Tensor]:
        self.total.to(x.dtype)[:4].add_(x[0, :4])
        return [self.total * 1]


class Fragile(nn.Module):
    """Has no cast, and half leaves only zeros of it."""

    def forward(self, x: Tensor) -> List[Tensor]:
        return [x * (x * x).mean(-1, True).rsqrt()]


class Sizes(nn.Module):
    """In a trace its sizes are tensors on the CPU, as in torchvision's detectors."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(8, 8)

    def forward(self, x: Tensor) -> List[Tensor]:
        y = self.linear(x)
        rows = torch._shape_as_tensor(x)[:1]
        fewest = torch.cat([torch.tensor([3]), rows]).min()
        columns: Any = x.size(1)
        return [
            y.topk(fewest, 0)[0],
            torch.stack([columns, y.argmax()]),
            torch.max(y, (columns * 2).float()),
            torch.where(y > 0, y, rows.float()),
            torch._shape_as_tensor(x)[(y[0] > 0).long()],
            y.clamp(min=rows / 2).div(columns, rounding_mode="floor"),
        ]


@torch.jit.script
class Holder:
    def __init__(self, tensor: Tensor):
        self.tensor = tensor


def add_to(parts: List[Tensor], x: Tensor) -> None:
    parts.append(x.cpu())


class Hosted(nn.Module):
    """Names no device, or the CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(8, 8)
        self.recurrent = nn.GRU(8, 8)
        self.last = torch.zeros(8)

    def forward(self, x: Tensor) -> List[Tensor]:
        y = self.linear(x / 500)
        lengths = (x[:2, 0] * 0).long() + torch.tensor([2, 1])
        packed = rnn.pack_padded_sequence(y.view(2, 2, 8), lengths)
        padded, lengths = rnn.pad_packed_sequence(self.recurrent(packed)[0])
        host = y.cpu().clone()
        host[(y[:, 0] > 0).nonzero()[:, 0]] = y[0]
        host += y
        parts = [y]
        carried = y
        for _ in range(2):
            carried = (carried + y).cpu()
            add_to(parts, y)
        bias: Optional[Tensor] = y[0].cpu() if x.dim() == 2 else None
        self.last = y[1].cpu()
        return [
            y + torch.arange(8) + torch.ones(4, 8) * torch.tensor(2.0),
            padded / lengths[:, None],
            host,
            torch.cat(parts) * Holder(y[0].cpu()).tensor + self.last,
            functional.linear(carried, self.linear.weight, bias),
            torch.tensor_split(y, lengths)[0],
        ]


class NamesGpu(nn.Module):
    """Its weights are on the CPU all the same."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(8, 8)

    def forward(self, x: Tensor) -> List[Tensor]:
        return [self.linear(x.to(torch.device("cuda")) if x.is_cuda else x)]


class Autocast(NamesGpu):
    def forward(self, x: Tensor) -> List[Tensor]:
        with torch.autocast("cpu"):
            return [self.linear(x)]


class Found(NamedTuple):
    scores: Tensor
    boxes: Tensor


class Detector(nn.Module):
    def forward(self, x: Tensor) -> Dict[str, Tensor]:
        return {"scores": x[0], "boxes": x[1], "mask.scores": x[2]}

    @torch.jit.export
    def fields(self, x: Tensor) -> Found:
        return Found(x[0], x[1])


class Layer:
    def __init__(self, keys: Optional[Tensor], values: Optional[Tensor]) -> None:
        self.keys, self.values = keys, values
        self.dtype, self.device = torch.float32, torch.device("cpu")


class Cache:
    """Is stored and flattened as the DynamicCache of transformers is."""

    def __init__(self, pairs: List[Tuple[Any, Any]]) -> None:
        self.layers = [Layer(*pair) for pair in pairs]
        self.offloading = False

    def parts(self) -> Dict[str, List[Tensor]]:
        filled = [layer for layer in self.layers if layer.keys is not None]
        return {"key_cache": [x.keys for x in filled], "value_cache": [x.values for x in filled]}


@dataclasses.dataclass
class Settings:
    scale: Tensor
    shift: Optional[Tensor] = None


class Cached(nn.Module):
    def forward(self, x: Tensor, cache: Cache, range: Settings) -> List[Tensor]:
        for layer in cache.layers:
            x = x if layer.keys is None else x * layer.keys - layer.values
        return [x * range.scale]


def save_outputs(folder: Path, outputs: List[Tensor]) -> None:
    folder.mkdir()
    for index, output in enumerate(outputs):
        numpy.save(folder / f"{index:02}.npy", output.detach().numpy())


def export_cached(folder: Path, x: Tensor) -> None:
    torch.export.register_dataclass(Settings, serialized_type_name="Settings")
    pytree.register_pytree_node(
        Cache,
        lambda cache: pytree._dict_flatten(cache.parts()),
        lambda lists, _: Cache(list(zip(*lists))),
        serialized_type_name="Cache",
        flatten_with_keys_fn=lambda cache: pytree._dict_flatten_with_keys(cache.parts()),
    )
    for name, pairs in {
        "Cached": [(torch.randn(8), torch.randn(8)) for _ in range(2)],
        "EmptyCache": [(None, None)],
    }.items():
        arguments = {"cache": Cache(pairs), "range": Settings(torch.randn(8))}
        torch.export.save(torch.export.export(Cached(), (x,), arguments), folder / f"{name}.pt2")
        save_outputs(folder / name, Cached()(x, **arguments))


def main(folder: Path) -> None:
    torch.manual_seed(0)
    x = (torch.randn(4, 8) * 500).half().float()
    numpy.save(folder / "x.npy", x.numpy())
    for kind, forms in {
        Careful: "traced scripted exported decomposed",
        Masks: "scripted",
        Counter: "traced",
        Fragile: "traced",
        Sizes: "traced",
        Hosted: "scripted",
        NamesGpu: "scripted",
    }.items():
        module = kind().eval()
        for form in forms.split():
            path = folder / f"{kind.__name__}.{form}"
            if form == "traced":
                torch.jit.trace(module, x, strict=False, check_trace=False).save(path)
            elif form == "scripted":
                torch.jit.script(module).save(path)
            else:
                program = torch.export.export(module, (x,))
                with path.open("wb") as file:
                    torch.export.save(
                        program.run_decompositions() if form == "decomposed" else program, file
                    )
        # Its sizes are tensors only in a trace.
        reference = torch.jit.load(path) if kind is Sizes else module
        save_outputs(folder / kind.__name__, reference(x))

    torch.jit.script(Detector()).save(folder / "Detector.scripted")
    torch.jit.freeze(torch.jit.script(Autocast().eval())).save(folder / "Autocast.frozen")
    quantized = torch.ao.quantization.quantize_dynamic(nn.Sequential(nn.Linear(8, 8)))
    torch.jit.trace(quantized, x).save(folder / "Quantized.traced")
    export_cached(folder, x)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
