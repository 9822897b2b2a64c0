"""Models made of torch.nn alone, so that the newest exporter can write them."""

from typing import Any, List, Tuple

import torch
from example import Example, example
from torch import Tensor, nn
from torch.nn import functional
from weights import on_images, wake

WIDTH = 32


def padding_mask(length: int, *used: int) -> Tensor:
    return torch.arange(length) >= torch.tensor(used)[:, None]


def encoder(**options: Any) -> nn.Module:
    layer = nn.TransformerEncoderLayer(WIDTH, 4, 64, batch_first=True, **options)
    return wake(nn.TransformerEncoder(layer, 2))


def transformer_encoder() -> Example:
    model = encoder(activation="gelu", norm_first=True)
    return example(model, torch.randn(2, 7, WIDTH), torch.randn(3, 11, WIDTH))


class Padded(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = encoder()

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        # What padded places hold is unspecified: it depends on the path that PyTorch takes.
        return self.encoder(x, src_key_padding_mask=padding).masked_fill(padding.unsqueeze(2), 0.0)


def padded_encoder() -> Example:
    first = torch.randn(2, 7, WIDTH), padding_mask(7, 7, 4)
    second = torch.randn(3, 11, WIDTH), padding_mask(11, 2, 11, 6)
    return example(Padded(), first, second)


class Translator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.transformer = nn.Transformer(WIDTH, 4, 1, 1, 64)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        future = torch.full((target.size(0), target.size(0)), float("-inf")).triu(1)
        return self.transformer(source, target, tgt_mask=future, tgt_is_causal=True)


def transformer() -> Example:
    first = torch.randn(7, 2, WIDTH), torch.randn(5, 2, WIDTH)
    second = torch.randn(4, 3, WIDTH), torch.randn(9, 3, WIDTH)
    return example(wake(Translator()), first, second)


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(8, WIDTH, num_layers=2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(2 * WIDTH, 5)

    def forward(self, x: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
        output, (hidden, cell) = self.lstm(x)
        return self.head(output), hidden, cell


def lstm() -> Example:
    return example(Tagger(), torch.randn(2, 7, 8), torch.randn(3, 11, 8))


class PackedGru(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(50, 8, padding_idx=0)
        self.gru = nn.GRU(8, WIDTH, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tuple[Tensor, Tensor]:
        packed = nn.utils.rnn.pack_padded_sequence(self.embedding(tokens), lengths, True, False)
        output, hidden = self.gru(packed)
        return nn.utils.rnn.pad_packed_sequence(output, batch_first=True)[0], hidden


def packed_gru() -> Example:
    first = torch.randint(50, (2, 7)), torch.tensor([4, 7])
    second = torch.randint(50, (3, 11)), torch.tensor([9, 2, 11])
    return example(PackedGru(), first, second)


def block(inputs: int, outputs: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, padding="same")
    return nn.Sequential(convolution, nn.GroupNorm(2, outputs), nn.Mish())


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([block(3, 8), block(8, 8)])
        self.up = nn.ModuleList([block(16, 8), block(16, 8)])
        self.head = nn.Sequential(
            nn.ConvTranspose2d(8, 8, 2, stride=2),
            nn.InstanceNorm2d(8, affine=True),
            nn.Conv2d(8, 4, 3, padding=1, padding_mode="reflect"),
            nn.PixelShuffle(2),
        )

    def forward(self, x: Tensor) -> Tensor:
        skips: List[Tensor] = []
        for layer in self.down:
            skips.append(layer(x))
            x = functional.max_pool2d(skips[-1], 2)
        for layer in self.up:
            skip = skips.pop()
            x = functional.interpolate(x, scale_factor=2.0, mode="bilinear", align_corners=True)
            x = functional.pad(x, [0, skip.size(3) - x.size(3), 0, skip.size(2) - x.size(2)])
            x = layer(torch.cat([x, skip], dim=1))
        return self.head(x)


def unet() -> Example:
    return on_images(UNet(), 18)


class Spectrogram(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(64))
        self.convolution = nn.Conv1d(33, 8, 3)

    def forward(self, sound: Tensor) -> Tensor:
        spectrum = torch.stft(sound, 64, 16, window=self.window, return_complex=True)
        return self.convolution(spectrum.abs().log1p())


def spectrogram() -> Example:
    return example(Spectrogram(), torch.randn(1, 400), torch.randn(2, 640))


class Gate(nn.Module):
    """Switches autocast off, whatever its caller has switched on."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cuda", enabled=False), torch.autocast("cpu", enabled=False):
            return self.linear(x.float()).sigmoid()


class MixedPrecision(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.gate = Gate()

    def forward(self, x: Tensor) -> Tuple[Tensor, List[int]]:
        before = self.layers(x)
        with torch.autocast("cuda"), torch.autocast("cpu"):
            inside = before
            for _ in range(x.dim()):
                inside = self.layers(inside)
            gate = self.gate(inside)
            product = inside * inside
        after = self.layers(gate)
        sizes = [each.element_size() for each in [before, inside, gate, product, after]]
        return after + product.tanh(), sizes


def mixed_precision() -> Example:
    first, second = torch.randn(3, WIDTH), torch.randn(5, WIDTH)
    return example(wake(MixedPrecision()), first, second, step=0.03, optimized=True)
