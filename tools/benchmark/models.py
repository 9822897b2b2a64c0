"""The models, with random weights. Each takes one float tensor, whose shape catalog.py has."""

from typing import Callable, Dict, List, Tuple
from unittest import mock

import force_field as e3nn_model
import torch
import torchvision
import transformers
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import detection
from yolo import Yolo


class Function(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def with_statistics(model: nn.Module) -> nn.Module:
    """Without them the values shrink from layer to layer, into slow denormal numbers."""
    for part in model.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1.0
    model.train()(torch.rand(2, 3, 224, 224))
    return model.eval()


def mobilenet_v3() -> nn.Module:
    return with_statistics(torchvision.models.mobilenet_v3_small())


def mobilenet_v3_scripted() -> nn.Module:
    return torch.jit.script(mobilenet_v3())


def mobilenet_v2() -> nn.Module:
    return with_statistics(torchvision.models.mobilenet_v2())


def efficientnet_b0() -> nn.Module:
    return with_statistics(torchvision.models.efficientnet_b0())


def regnet_y() -> nn.Module:
    return with_statistics(torchvision.models.regnet_y_400mf())


def resnet18() -> nn.Module:
    return with_statistics(torchvision.models.resnet18())


def resnet50() -> nn.Module:
    return with_statistics(torchvision.models.resnet50())


def yolo() -> nn.Module:
    return with_statistics(Yolo())


class Encoder(nn.Module):
    def __init__(self, model: nn.Module, takes_tokens: bool) -> None:
        super().__init__()
        self.model, self.takes_tokens = model, takes_tokens

    def forward(self, x: Tensor) -> Tensor:
        return self.model((x * 1000).long() if self.takes_tokens else x).last_hidden_state


def bert() -> nn.Module:
    return Encoder(transformers.BertModel(transformers.BertConfig()), takes_tokens=True)


def vit_tiny() -> nn.Module:
    sizes = transformers.ViTConfig(hidden_size=192, num_attention_heads=3, intermediate_size=768)
    return Encoder(transformers.ViTModel(sizes), takes_tokens=False)


class NextToken(nn.Module):
    """One step of a small Llama. It takes the keys and values of each layer, and extends them."""

    def __init__(self) -> None:
        super().__init__()
        sizes = transformers.LlamaConfig(
            vocab_size=8000,
            hidden_size=256,
            intermediate_size=768,
            num_hidden_layers=12,
            num_attention_heads=4,
            num_key_value_heads=2,
        )
        self.model = transformers.LlamaForCausalLM(sizes)

    def forward(self, past: Tensor) -> Tuple[Tensor, ...]:
        cache = transformers.DynamicCache()
        for index, (keys, values) in enumerate(past):
            cache.update(keys, values, index)
        token = (past[0, 0, :, 0, -1, :1] * 1000).long()
        logits = self.model(token, past_key_values=cache, use_cache=True).logits
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))


def language_model() -> nn.Module:
    return NextToken()


class Detector(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        with_statistics(model.backbone)
        self.model = model.eval()

    def forward(self, image: Tensor) -> List[Dict[str, Tensor]]:
        return self.model([image])[1]


def suppress_in_one_step(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    order = scores.argsort(descending=True)
    overlaps = torchvision.ops.box_iou(boxes[order], boxes[order]).triu(1)
    return order[(overlaps > iou_threshold).sum(0) == 0]


def detector() -> nn.Module:
    """SSDlite without torchvision's own `nms`, so that a stock runtime needs no other library."""
    model = detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=21, topk_candidates=20
    )
    with mock.patch("torchvision.ops.boxes.nms", suppress_in_one_step):
        return torch.jit.script(Detector(model).eval())


def mask_rcnn() -> nn.Module:
    backbone = detection.backbone_utils.resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=nn.BatchNorm2d
    )
    limits = {"rpn_post_nms_top_n_test": 100, "box_detections_per_img": 5}
    model = detection.MaskRCNN(backbone, 5, min_size=192, max_size=256, **limits)
    return torch.jit.script(Detector(model).eval())


def force_field() -> nn.Module:
    return e3nn_model.scripted()


def gates() -> nn.Module:
    """Tiny tensors through operators that have a fix for some dtypes: the worst case for those."""

    def forward(x: Tensor) -> Tensor:
        for _ in range(200):
            x = torch.tanh(x) * torch.sigmoid(x) + torch.sqrt(x.abs() + 2) / (x.exp() + 2)
        return x

    return Function(forward)


def layers(count: int) -> nn.Module:
    each = (nn.TransformerEncoderLayer(8, 2, 8, activation="gelu") for _ in range(count))
    return nn.Sequential(*each)


def layers_10() -> nn.Module:
    return layers(10)


def layers_100() -> nn.Module:
    return layers(100)


def gigabyte() -> nn.Module:
    return nn.Sequential(*(nn.Linear(4096, 4096) for _ in range(16)))


# Each of the rest has a twin in by_hand/.
def attention() -> nn.Module:
    return Function(lambda x: functional.scaled_dot_product_attention(x, x, x))


def masked_attention() -> nn.Module:
    return Function(
        lambda x: functional.scaled_dot_product_attention(x, x, x, x[:, :1, None, :, 0] > 0.1)
    )


def causal_attention() -> nn.Module:
    return Function(lambda x: functional.scaled_dot_product_attention(x, x, x, is_causal=True))


def pad() -> nn.Module:
    return Function(lambda x: functional.pad(x, [2, 2, 2, 2], "reflect"))


def interpolate() -> nn.Module:
    return Function(lambda x: functional.interpolate(x, scale_factor=2.0, mode="nearest-exact"))
