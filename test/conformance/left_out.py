"""The OpInfo entries that have no single right answer, each with the reason."""

from __future__ import annotations

REASONS = {
    "The result is random.": """
        bernoulli cauchy exponential geometric log_normal multinomial normal normal.in_place
        normal.number_mean rand_like randint randint_like randn randn_like uniform
        nn.functional.alpha_dropout nn.functional.dropout nn.functional.dropout2d
        nn.functional.dropout3d nn.functional.feature_alpha_dropout.with_train
        nn.functional.fractional_max_pool2d nn.functional.fractional_max_pool3d
        nn.functional.rrelu pca_lowrank svd_lowrank
    """,
    "The result is uninitialised memory.": """
        empty empty_like empty_permuted empty_strided new_empty new_empty_strided
    """,
    "Eigenvectors, singular vectors and the order of complex eigenvalues are not unique.": """
        linalg.eig linalg.eigh linalg.eigvals linalg.svd svd
    """,
}

LEFT_OUT = {name: reason for reason, names in REASONS.items() for name in names.split()}

# These have gradient cases all the same, which look at the vectors' absolute values.
UNIQUE_BUT_FOR_SIGNS = {"linalg.eigh", "linalg.svd", "svd"}

# All zeros are one great tie for these, and PyTorch leaves open which element gets the gradient.
TIED_AT_ZEROS = {
    *("kthvalue", "median", "nanmedian", "masked.median", "mode", "quantile", "nanquantile"),
    *("msort", "sort", "topk"),
    *("linalg.eigh", "linalg.eigvalsh", "linalg.svd", "linalg.svdvals", "svd", "norm.nuc"),
}
