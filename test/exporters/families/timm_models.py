"""Families from timm, cut down."""

from example import Example
from timm import create_model, models
from weights import on_images


def deit() -> Example:
    model = models.VisionTransformerDistilled(
        img_size=32, patch_size=8, embed_dim=32, depth=2, num_heads=4, num_classes=10
    )
    return on_images(model, 32, fixed_size=True)


def eva() -> Example:
    """Rotary position embeddings and a gated MLP."""
    model = create_model(
        "eva02_tiny_patch14_224", img_size=42, embed_dim=48, depth=2, num_classes=10
    )
    return on_images(model, 42, fixed_size=True)


def mixer() -> Example:
    model = models.MlpMixer(10, img_size=32, patch_size=8, num_blocks=2, embed_dim=32)
    return on_images(model, 32, fixed_size=True)


def convnext_v2() -> Example:
    model = models.ConvNeXt(num_classes=10, depths=(1,) * 4, dims=(8, 16, 24, 32), use_grn=True)
    return on_images(model)


def nfnet() -> Example:
    """Convolutions with standardised weights."""
    return on_images(create_model("test_nfnet", num_classes=10), 32)


def tf_efficientnet() -> Example:
    """TensorFlow's padding, which is computed from the input's size."""
    return on_images(create_model("test_efficientnet", pad_type="same", num_classes=10), 33)


def swin() -> Example:
    model = models.SwinTransformer(
        img_size=32, num_classes=10, window_size=4, embed_dim=12, depths=(2, 1), num_heads=(2, 4)
    )
    return on_images(model, 32, fixed_size=True)
