"""Detectron2's R-CNNs, scripted as in pytorch/vision#4887."""

import importlib.util
import json
import subprocess
import sys
import types
from pathlib import Path
from typing import Any, Dict, List, Tuple

import torch
from example import Example, example
from torch import Tensor, nn
from weights import balance, images, repeat_weights

R50_FPN: Dict[str, Any] = {
    "DEVICE": "cpu",
    "BACKBONE.NAME": "build_resnet_fpn_backbone",
    "RESNETS.OUT_FEATURES": ["res2", "res3", "res4", "res5"],
    "FPN.IN_FEATURES": ["res2", "res3", "res4", "res5"],
    "ANCHOR_GENERATOR.SIZES": [[32], [64], [128], [256], [512]],
    "RPN.IN_FEATURES": ["p2", "p3", "p4", "p5", "p6"],
    "RPN.PRE_NMS_TOPK_TEST": 30,
    "RPN.POST_NMS_TOPK_TEST": 20,
    "ROI_HEADS.NAME": "StandardROIHeads",
    "ROI_HEADS.IN_FEATURES": ["p2", "p3", "p4", "p5"],
    "ROI_HEADS.NUM_CLASSES": 5,
    # Above the even scores that a blank image gets.
    "ROI_HEADS.SCORE_THRESH_TEST": 0.25,
    "ROI_BOX_HEAD.NAME": "FastRCNNConvFCHead",
    "ROI_BOX_HEAD.NUM_FC": 2,
    "ROI_BOX_HEAD.POOLER_RESOLUTION": 7,
    "ROI_MASK_HEAD.NUM_CONV": 4,
    "ROI_KEYPOINT_HEAD.NUM_KEYPOINTS": 3,
}
NARROW = {
    "RESNETS.STEM_OUT_CHANNELS": 8,
    "RESNETS.WIDTH_PER_GROUP": 4,
    "RESNETS.RES2_OUT_CHANNELS": 16,
    "FPN.OUT_CHANNELS": 16,
    "ROI_BOX_HEAD.FC_DIM": 64,
    "ROI_MASK_HEAD.CONV_DIM": 16,
    "ROI_KEYPOINT_HEAD.CONV_DIMS": (16, 16),
}


def import_detectron2() -> None:
    # This one needs Caffe2, which no exporter here has.
    sys.modules["detectron2.export.api"] = types.ModuleType("api")
    if not torch.__version__.startswith("1.9."):
        return
    # No build for PyTorch 1.9 can be installed, but a later build's Python files run on it.
    setup_env = Path(__file__).resolve().parents[3] / "tools" / "setup-env"
    prefix = Path(subprocess.check_output([setup_env, "torch-2.10"], text=True).strip())
    init = next(prefix.glob("lib/python*/site-packages/detectron2/__init__.py"))
    spec = importlib.util.spec_from_file_location("detectron2", init)
    assert spec and spec.loader
    sys.modules["detectron2"] = importlib.util.module_from_spec(spec)
    sys.modules["detectron2._C"] = types.ModuleType("_C")
    spec.loader.exec_module(sys.modules["detectron2"])


import_detectron2()

from detectron2.config import get_cfg  # noqa: E402
from detectron2.export.torchscript import scripting_with_instances  # noqa: E402
from detectron2.modeling import build_model  # noqa: E402
from detectron2.structures import Boxes  # noqa: E402

FIELDS = {
    "proposal_boxes": Boxes,
    "objectness_logits": Tensor,
    "pred_boxes": Boxes,
    "scores": Tensor,
    "pred_classes": Tensor,
    "pred_masks": Tensor,
    "pred_keypoints": Tensor,
    "pred_keypoint_heatmaps": Tensor,
}


class FieldsOfInstances(nn.Module):
    """Returns types that a C++ caller can take apart."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, inputs: Tuple[Dict[str, Tensor]]) -> List[Dict[str, Tensor]]:
        return [each.get_fields() for each in self.detector.inference(inputs, do_postprocess=False)]


def rcnn(settings: Dict[str, Any], compressible: bool = False) -> Example:
    config = get_cfg()
    for key, value in {**R50_FPN, **settings}.items():
        config.merge_from_list([f"MODEL.{key}", value])
    config.TEST.DETECTIONS_PER_IMAGE = 4
    model = build_model(config)
    if compressible:
        repeat_weights(model)

    pictures = [255 * images(1, 96, 128)[0], 255 * images(1, 150, 90)[0]]
    # All biases are zero, so the mean colour excites nothing.
    pictures.append(model.pixel_mean.expand(3, 64, 64).clone())
    inputs = [({"image": picture},) for picture in pictures]
    rpn, box = model.proposal_generator.rpn_head, model.roi_heads.box_predictor
    heads = {
        rpn.objectness_logits: 1.0,
        rpn.anchor_deltas: 0.1,
        box.cls_score: 1.0,
        box.bbox_pred: 0.3,
    }
    # At full gain, fifty random layers magnify rounding errors a hundredfold.
    for name, gain in model.named_buffers():
        if name.endswith("conv3.norm.weight"):
            gain.uniform_(0.1, 0.3)
    balance(model, lambda: model.inference(inputs[0], do_postprocess=False), heads)

    def finds_objects_unless_blank(results: List[Any]) -> bool:
        first, second, blank = (len(result[0]["scores"]) for result in results)
        return first >= 2 and second >= 2 and blank == 0

    return example(
        scripting_with_instances(FieldsOfInstances(model).eval(), FIELDS),
        *[(each,) for each in inputs],
        extra_files={"module_info.json": json.dumps({"input_names": ["image"], "classes": 5})},
        accept=finds_objects_unless_blank,
    )


def mask_rcnn_r50() -> Example:
    # It has 170 MB, and travels in the GPU bundle.
    return rcnn({"MASK_ON": True}, compressible=True)


def mask_rcnn() -> Example:
    return rcnn({"MASK_ON": True, **NARROW})


def keypoint_rcnn() -> Example:
    return rcnn({"KEYPOINT_ON": True, **NARROW})
