"""Holds every exported model to scikit-learn's own predictions."""

import numpy as np

from risklist.errors import RisklistError
from risklist.models.data.arrays import Floats


def verify(ours: Floats, theirs: Floats) -> None:
    """Compare logits. The export reads scikit-learn's private attributes, which may change."""
    if not np.allclose(ours, theirs, rtol=1e-9, atol=1e-7):
        raise RisklistError(
            f"The exported model's logits differ from scikit-learn's by up to "
            f"{np.abs(ours - theirs).max():.2g}, so it was not stored. "
            "Install the scikit-learn version in requirements.lock."
        )
