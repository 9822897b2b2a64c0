"""torchvision's detectors, on a narrow backbone."""

from collections import OrderedDict
from typing import Any, Dict, List

from example import Example, example
from torch import Tensor, nn
from torchvision import ops
from torchvision.models import detection
from weights import balance, images

CLASSES = 4
WIDTH = 32
SIZES: Dict[str, Any] = {"min_size": 96, "max_size": 128}
TWO_STAGE = {"rpn_pre_nms_top_n_test": 30, "rpn_post_nms_top_n_test": 20, **SIZES}


class OneImage(nn.Module):
    """Tracing cannot return a list of dictionaries."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, image: Tensor) -> Any:
        return tuple(self.detector([image])[0].values())


def pyramid(extra_blocks: Any = None) -> nn.Module:
    """Five levels: four stages and what the extra block adds, or three and two."""
    stages = OrderedDict(
        (
            f"stage{i}",
            ops.Conv2dNormActivation(
                WIDTH if i else 3, WIDTH, stride=2, norm_layer=ops.FrozenBatchNorm2d
            ),
        )
        for i in range(5)
    )
    used = list(stages)[2 if extra_blocks else 1 :]
    return detection.backbone_utils.BackboneWithFPN(
        nn.Sequential(stages),
        {name: str(level) for level, name in enumerate(used)},
        [WIDTH] * len(used),
        WIDTH,
        extra_blocks,
    )


def one_stage_pyramid() -> nn.Module:
    return pyramid(ops.feature_pyramid_network.LastLevelP6P7(WIDTH, WIDTH))


def detector(model: nn.Module, heads: Dict[nn.Module, float]) -> Example:
    first, second, third = (images(1, *size)[0] for size in [(96, 128), (150, 110), (80, 80)])
    balance(model, lambda: model([first]), heads)

    def finds_objects(results: List[Any]) -> bool:
        # The order of tied scores is unspecified.
        scores = [found["scores"] for _, batch in results for found in batch]
        return all(len(each) >= 2 and each.diff().max() < -1e-5 for each in scores)

    traceable = example(OneImage(model), first, second)
    return example(model, [first], [second, third], accept=finds_objects, traceable=traceable)


def two_stage(kind: type, backbone: Any = None, **options: Any) -> Example:
    model = kind(backbone or pyramid(), CLASSES, box_detections_per_img=5, **TWO_STAGE, **options)
    rpn, box = model.rpn.head, model.roi_heads.box_predictor
    return detector(
        model, {rpn.cls_logits: 1.0, rpn.bbox_pred: 0.2, box.cls_score: 1.0, box.bbox_pred: 1.0}
    )


def faster_rcnn() -> Example:
    return two_stage(detection.FasterRCNN)


def mask_rcnn() -> Example:
    return two_stage(detection.MaskRCNN, mask_head=nn.Conv2d(WIDTH, 256, 1))


def keypoint_rcnn() -> Example:
    head = nn.Conv2d(WIDTH, 512, 1)
    return two_stage(detection.KeypointRCNN, keypoint_head=head, num_keypoints=3)


class Deformable(nn.Module):
    """A modulated deformable convolution that predicts its own offsets."""

    def __init__(self) -> None:
        super().__init__()
        self.steering = nn.Conv2d(WIDTH, 27, 3, padding=1)
        self.convolution = ops.DeformConv2d(WIDTH, WIDTH, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        offsets, mask = self.steering(x).split([18, 9], 1)
        return x + self.convolution(x, offsets, mask.sigmoid())


def deformable_rcnn() -> Example:
    backbone = pyramid()
    for stage in list(backbone.body.values())[1:]:
        stage.append(Deformable())
    return two_stage(detection.FasterRCNN, backbone)


def one_stage(kind: type) -> Example:
    model = kind(one_stage_pyramid(), CLASSES, detections_per_img=8, topk_candidates=20, **SIZES)
    for layer in model.modules():
        if isinstance(layer, nn.GroupNorm):
            layer.num_groups = 2  # The usual 32 would leave one value in a group.
    classes, boxes = model.head.classification_head, model.head.regression_head
    classes.cls_logits.bias.fill_(-2.0)
    return detector(model, {classes.cls_logits: 1.0, boxes.bbox_reg: 0.3})


def retinanet() -> Example:
    return one_stage(detection.RetinaNet)


def fcos() -> Example:
    return one_stage(detection.FCOS)


def ssd() -> Example:
    backbone = pyramid()
    backbone.out_channels = [WIDTH] * 5
    anchors = detection.anchor_utils.DefaultBoxGenerator([[2]] * 5)
    model = detection.ssd.SSD(
        backbone, anchors, (64, 64), CLASSES, detections_per_img=8, topk_candidates=20
    )
    # The last two levels have too few places to measure a spread on.
    return detector(model, dict.fromkeys(model.head.classification_head.module_list[:3], 1.0))
