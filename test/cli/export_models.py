"""Usage: export_models.py FOLDER GROUP. Writes the small archives of the command's tests."""

import sys
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Tuple

import numpy
import torch
import torchscript
from torch import Tensor, nn
from torch.nn import functional

EXTRA_FILES = {"info.json": b'{"classes": 3}', "raw/bytes.bin": bytes(range(256)), "empty": b""}


class Classifier(nn.Module):
    """No stock runtime up to 1.13 has its attention."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3)
        self.head = nn.Linear(8, 3)
        self.register_buffer("order", torch.tensor([2, 0, 1]))
        self.unused = None

    @torch.jit.export
    def features(self, image: Tensor) -> Tensor:
        x = functional.gelu(self.conv(image)).flatten(2).transpose(1, 2)
        return functional.scaled_dot_product_attention(x, x, x).mean(1)

    def forward(self, image: Tensor, scale: float = 1.0) -> Tensor:
        return self.head(self.features(image)).index_select(1, self.order) * scale


class Point(NamedTuple):
    x: int
    y: float


class Echo(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.tensor([0.1]))
        self.register_buffer("count", torch.tensor(2049))

    def forward(self, x: Tensor) -> Tensor:
        return x

    @torch.jit.export
    def plain(
        self, i: int, f: float, b: bool, s: str, o: Optional[int] = 7
    ) -> Tuple[int, float, bool, str, Optional[int]]:
        return i, f, b, s, o

    @torch.jit.export
    def nested(
        self, images: List[Tensor], batch: Tuple[Dict[str, Tensor]], sizes: List[int]
    ) -> Tuple[List[Tensor], Dict[str, Tensor], List[int]]:
        return images, batch[0], sizes

    @torch.jit.export
    def point(self, p: Point, mask: Optional[Tensor] = None) -> Tuple[float, Optional[Tensor]]:
        return p.x + p.y, mask

    @torch.jit.export
    def literals(self) -> Tuple[str, Tensor]:
        return "été € \\0)+ \x00\x01", torch.full([1], -0.0).reciprocal()

    @torch.jit.export
    def state(self) -> Tuple[Tensor, Tensor]:
        return self.weight, self.count

    @torch.jit.export
    def step(self) -> Tensor:
        self.count += 1
        return self.count

    @torch.jit.export
    def unusual(self, x: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
        print("a line from the model")
        return x.to(torch.bfloat16), torch.quantize_per_tensor(x, 0.5, 0, torch.quint8), x.t()


class FloorDivide(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x // 2

    @torch.jit.export
    def older_changes(self, x: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
        return x.angle(), x.argmax(), x.long() >> 1


class Resizer(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return functional.interpolate(x, scale_factor=2.0)


class Widening(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.bmm(x, x, torch.float32)


class Grouped(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(x, x, x, enable_gqa=True)


class RareBranches(nn.Module):
    def forward(self, x: Tensor, branch: int = 0) -> Tensor:
        if branch == 1:
            return torch._convert_weight_to_int4pack(x, 2)
        if branch == 2:
            return torch._weight_int4pack_mm(x, x, 32, x)
        return functional.scaled_dot_product_attention(x, x, x)


class CustomOp(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.demo.twice(x)


class Packed(nn.Module):
    """Saves a tensor other than the one that it holds."""

    def __init__(self) -> None:
        super().__init__()
        self.table = torch.arange(7.0)

    @torch.jit.export
    def __getstate__(self) -> Tuple[Tensor, bool]:
        return self.table + 1, self.training

    @torch.jit.export
    def __setstate__(self, state: Tuple[Tensor, bool]) -> None:
        self.table = state[0] - 1
        self.training = state[1]

    def forward(self, x: Tensor) -> Tensor:
        return x + self.table.sum()


class Forgetful(Packed):
    """Changes each time that it is saved."""

    @torch.jit.export
    def __getstate__(self) -> Tuple[Tensor, bool]:
        return self.table + 2, self.training


class Placed(nn.Module):
    """Each storage has its own size, by which the tests tell them apart."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.rand(2))
        self.second = nn.Parameter(torch.rand(3))
        self.tied = self.second
        self.register_buffer("empty", torch.zeros(0))
        self.tensors = [torch.rand(4), torch.rand(5)]
        self.packed = Packed()
        self.word = "cpu"

    def forward(self, x: Tensor) -> Tuple[Tensor, str]:
        return self.packed(x) + self.first.sum() + self.tied.sum(), self.word


class Decoder(nn.Module):
    """What a language model has: tied weights, a norm in float32, a mask and a device."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(11, 8)
        self.head = nn.Linear(8, 11, bias=False)
        self.head.weight = self.embedding.weight

    def forward(self, tokens: Tensor, shift: Tensor) -> Tensor:
        x = self.embedding(tokens) + shift
        wide = (x.float() * 20).mul_(20)  # In place, a number stays a tensor when it is loaded.
        x = (wide * wide.square().mean(-1, True).rsqrt()).to(x.dtype)
        lowest = torch.finfo(x.dtype).min
        mask = torch.full([x.size(0), x.size(0)], lowest, dtype=x.dtype, device=x.device).triu(1)
        mask = mask + torch.zeros_like(mask) * lowest
        return self.head((x @ x.t() * 0.1 + mask).softmax(-1) @ x)


class Padder(nn.Module):
    """Has its dtype and its device in attributes, and makes a tensor of the default dtype."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(3, 3)
        self.rows = [self.linear.weight.detach()[1]]
        self.dtype = torch.float32
        self.device = torch.device("cuda:1")

    def forward(self, x: Tensor) -> Tensor:
        x = torch.cat([x.to(self.device, self.dtype), torch.ones([1, 3]).cuda()])
        return self.linear(x) + self.rows[0]


def export_low_precision(folder: Path) -> None:
    tokens, shift = torch.tensor([3, 1, 4, 1, 5]), torch.randn(8).bfloat16()
    decoder = Decoder().bfloat16()
    torch.jit.trace(decoder, (tokens, shift)).save(folder / "Decoder.pt")
    numpy.save(folder / "tokens.npy", tokens.numpy())
    numpy.save(folder / "shift.npy", shift.float().numpy())
    numpy.save(folder / "decoded.npy", decoder.float()(tokens, shift.float()).detach().numpy())

    padder = Padder()
    torch.jit.script(padder).save(folder / "Padder.pt")
    padded = padder.linear(torch.cat([shift[None, :3].float(), torch.ones(1, 3)])) + padder.rows[0]
    numpy.save(folder / "row.npy", shift[None, :3].float().numpy())
    numpy.save(folder / "padded.npy", padded.detach().numpy())
    padder.linear.bias.data[0] = 1e6
    torch.jit.script(padder).save(folder / "Huge.pt")


def export_newest(folder: Path) -> None:
    torch.library.define("demo::twice", "(Tensor x) -> Tensor")
    for module in (
        Echo,
        FloorDivide,
        RareBranches,
        CustomOp,
        Forgetful,
        Placed,
        Resizer,
        Widening,
        Grouped,
    ):
        torch.jit.script(module().eval()).save(folder / f"{module.__name__}.pt")

    classifier = Classifier().eval()
    torch.jit.script(classifier).save(folder / "Classifier.pt", _extra_files=EXTRA_FILES)
    image = torch.randn(2, 3, 9, 9) * 3
    numpy.save(folder / "image.npy", image.numpy())
    numpy.save(folder / "forward.npy", classifier(image).detach().numpy())
    numpy.save(folder / "features.npy", classifier.features(image).detach().numpy())

    a, b, c = torch.rand(2), torch.rand(3), torch.rand(4)
    for name, constants in {"Constants": (a, b, c), "TwinConstants": (a, a + 1)}.items():
        traced = torch.jit.trace(lambda x, cs=constants: tuple(x * c for c in cs), torch.rand(1))
        traced.save(str(folder / f"{name}.pt"))

    convolution = torch.jit.trace(nn.Conv2d(3, 8, 3).eval(), image)
    torch.jit.optimize_for_inference(convolution).save(folder / "Optimized.pt")

    export_low_precision(folder)
    torch.save(classifier.state_dict(), folder / "checkpoint.pt")
    torch.save(classifier.state_dict(), folder / "legacy.pt", _use_new_zipfile_serialization=False)


def export_own(folder: Path) -> None:
    torchscript.trace(nn.Linear(4, 2), torch.rand(1, 4)).save(str(folder / "Own.pt"))
    torchscript.script(nn.Dropout()).save(str(folder / "Training.pt"))


if __name__ == "__main__":
    torch.manual_seed(0)
    {"newest": export_newest, "own": export_own}[sys.argv[2]](Path(sys.argv[1]))
