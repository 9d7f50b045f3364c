"""The image scores of `eitlab score`."""

import numpy as np
from numpy.typing import ArrayLike

from eitd import _core
from eitd.labels import make_mask


def score(images: ArrayLike, truth: ArrayLike) -> dict[str, float]:
    """`rie`, `cc`, `psnr`, `mssim` and `pa_mssim` of one image set, [frequency, row, column], or of one image.

    Each argument is first divided by its largest magnitude. Only pixels inside the sensor count.
    """
    actual, expected = (np.ascontiguousarray(np.squeeze(np.asarray(each)), np.float32) for each in (images, truth))
    if actual.shape != expected.shape or actual.ndim not in (2, 3) or actual.shape[-1] != actual.shape[-2]:
        raise _core.InputError(
            f"images has shape {actual.shape} and truth {expected.shape}; expected one shape, of square images."
        )
    if not (np.isfinite(actual).all() and np.isfinite(expected).all()):
        raise _core.InputError("images and truth must be finite. An unusable frame set has NaN, and no score.")
    return _core.score(actual, expected, make_mask(actual.shape[-1]).astype(np.uint8))
