"""torchvision's classifiers and dense predictors, small where they can be configured."""

from typing import Any

import torch
import torchvision
from example import Example, example
from torchvision import models
from weights import enliven, images, on_images


def mobilenet_v3() -> Example:
    """The model of pytorch/vision#4271."""
    model = enliven(models.mobilenet_v3_small(num_classes=14), images(2, 128, 128) - 0.5)
    return example(model, images(1, 224, 224) - 0.5, images(2, 64, 96) - 0.5)


def small_resnet(**options: Any) -> models.ResNet:
    return models.ResNet(models.resnet.BasicBlock, [1, 1, 1, 1], num_classes=10, **options)


def resnet() -> Example:
    return on_images(small_resnet(), 32)


def efficientnet() -> Example:
    stages = [
        models.efficientnet.FusedMBConvConfig(2, 3, 1, 16, 16, 1),
        models.efficientnet.MBConvConfig(4, 3, 2, 16, 24, 2),
        models.efficientnet.MBConvConfig(4, 5, 2, 24, 40, 1),
    ]
    return on_images(models.EfficientNet(stages, dropout=0.2, num_classes=10), 32)


def convnext() -> Example:
    stages = [models.convnext.CNBlockConfig(16, 32, 1), models.convnext.CNBlockConfig(32, None, 2)]
    return on_images(models.ConvNeXt(stages, stochastic_depth_prob=0.1, num_classes=10), 32)


def vit() -> Example:
    model = models.VisionTransformer(32, 8, 2, 4, hidden_dim=32, mlp_dim=64, num_classes=10)
    return on_images(model, 32, fixed_size=True)


def small_swin(**options: Any) -> Example:
    model = models.SwinTransformer([4, 4], 16, [2, 2], [2, 4], [4, 4], num_classes=10, **options)
    return on_images(model)


def swin() -> Example:
    return small_swin()


def swin_v2() -> Example:
    parts = models.swin_transformer
    return small_swin(block=parts.SwinTransformerBlockV2, downsample_layer=parts.PatchMergingV2)


def maxvit() -> Example:
    model = models.MaxVit((32, 32), 16, 2, [16, 32], [1, 1], 8, 0.1, num_classes=10)
    return on_images(model, 32, fixed_size=True)


def shufflenet() -> Example:
    return on_images(models.ShuffleNetV2([2, 2, 2], [8, 16, 32, 64, 64], num_classes=10))


def densenet() -> Example:
    return on_images(models.DenseNet(8, (2, 2), 16, num_classes=10), 32)


def googlenet() -> Example:
    """An Inception network: it has pooling with `ceil_mode`, and returns a NamedTuple."""
    model = models.GoogLeNet(10, aux_logits=False, transform_input=True, init_weights=False)
    return on_images(model, 32)


def lraspp() -> Example:
    model = models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=5)
    # Balanced on a smaller image, it amplifies rounding errors on the other one.
    return on_images(model, 64)


def deeplab() -> Example:
    backbone = models._utils.IntermediateLayerGetter(small_resnet(), {"layer1": "out"})
    head = models.segmentation.deeplabv3.DeepLabHead(64, 5, atrous_rates=(2, 4))
    return on_images(models.segmentation.DeepLabV3(backbone, head), 32)


def video_resnet() -> Example:
    parts = models.video.resnet
    model = parts.VideoResNet(
        parts.BasicBlock, [parts.Conv2Plus1D] * 4, [1] * 4, parts.R2Plus1dStem, num_classes=10
    )
    clips = torch.randn(1, 3, 4, 16, 16), 3 * torch.randn(2, 3, 2, 16, 24)
    return example(enliven(model, clips[0]), *clips)


def raft() -> Example:
    frames = [(images(1, 128, width), images(1, 128, width)) for width in (128, 144)]
    return example(TwoUpdates(models.optical_flow.raft_small()), *frames)


class TwoUpdates(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        return self.model(first, second, 2)[-1]


def transforms() -> Example:
    """Preprocessing, which is often scripted along with a model."""
    steps = torch.nn.Sequential(
        torchvision.transforms.Resize([24]),
        torchvision.transforms.CenterCrop(28),
        torchvision.transforms.Normalize([0.5] * 3, [0.2] * 3),
        torchvision.transforms.GaussianBlur(3, 1.0),
    )
    return example(steps, images(1, 40, 50), images(2, 64, 48))
