"""Models whose .pt2 calls the operators of torchao, of PT2E or of a mixture of experts."""

import torch
import torchao.quantization as ao
import torchvision
import transformers
from example import Example, example
from torch import Tensor, nn
from torchao.quantization.pt2e import quantize_pt2e
from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86
from torchao.utils import unwrap_tensor_subclass
from weights import enliven, images, wake


def int8_resnet() -> Example:
    batches = images(1, 64, 64) - 0.5, images(2, 96, 128) - 0.5
    model = enliven(torchvision.models.resnet18(num_classes=10), batches[1])
    free = dict.fromkeys([0, 2, 3], torch.export.Dim.AUTO)
    graph = torch.export.export(model, batches[1:], dynamic_shapes=[free]).module()
    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config())
    observed = quantize_pt2e.prepare_pt2e(graph, quantizer)
    for batch in batches:
        observed(batch)
    quantized = quantize_pt2e.convert_pt2e(observed)
    quantized.training = False
    # Rounding may move a value of any layer by a step. Together they make about 1 % of the range.
    scores = quantized(batches[1])
    return example(quantized, *batches, step=float(scores.max() - scores.min()) / 50)


def int4_perceptron() -> Example:
    model = nn.Sequential(nn.Linear(256, 1024), nn.GELU(), nn.Linear(1024, 256)).eval()
    groups = ao.granularity.PerGroup(32)
    ao.quantize_(model, ao.IntxWeightOnlyConfig(torch.int4, groups))
    return example(unwrap_tensor_subclass(model), torch.randn(1, 256), torch.randn(5, 256))


class OnEmbeddings(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.model(inputs_embeds=embeddings)[0]


def mixtral() -> Example:
    config = transformers.MixtralConfig(
        vocab_size=100,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.1,
        use_cache=False,
        experts_implementation="grouped_mm",
    )
    model = OnEmbeddings(wake(transformers.MixtralModel(config)))
    return example(model, torch.randn(1, 8, 128), torch.randn(2, 13, 128))
