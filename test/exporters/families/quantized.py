"""Quantized models, which may differ from their exporter by one step."""

import torch
from example import Example, example
from torch import Tensor, nn
from torch.ao import quantization
from torchvision.models.quantization import resnet
from weights import enliven, images

# The x86 engine that every runtime has.
torch.backends.quantized.engine = "fbgemm"


def static_resnet() -> Example:
    batches = images(1, 32, 32) - 0.5, images(2, 64, 48) - 0.5
    model = resnet.QuantizableResNet(resnet.QuantizableBasicBlock, [1, 1, 1, 1], num_classes=10)
    enliven(model, batches[1])
    model.fuse_model()
    model.qconfig = quantization.get_default_qconfig("fbgemm")
    quantization.prepare(model, inplace=True)
    for batch in batches:
        model(batch)
    quantization.convert(model, inplace=True)
    return example(model, *batches, step=model.fc.scale)


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(8, 32, batch_first=True)
        self.head = nn.Linear(32, 5)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(x)[0])


def dynamic_lstm() -> Example:
    batches = torch.randn(2, 7, 8), torch.randn(3, 11, 8)
    model = quantization.quantize_dynamic(Tagger().eval(), {nn.LSTM, nn.Linear})
    # The output is in floats. A step is what eight bits resolve of its range.
    output = model(batches[0])
    return example(model, *batches, step=float(output.max() - output.min()) / 255)
