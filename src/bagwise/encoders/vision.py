"""The two image encoders. With int8, pass one image at a time: rounding scales span the batch."""

from functools import partial

import numpy as np

from bagwise.core.arrays import Floats, Pixels
from bagwise.encoders import towers
from bagwise.encoders.models import DINO, SIGLIP, Device
from bagwise.encoders.runtime import open_session


class Dino:
    """DINOv2: what things look like, with a token for each of `grid` × `grid` patches."""

    def __init__(self, *, grid: int = 16, device: Device = "cpu") -> None:
        self.grid, self.side = grid, 14 * grid
        self._session = open_session(f"dinov2-{grid}", DINO, partial(towers.dino, grid=grid), device=device)

    def __call__(self, squares: Pixels) -> tuple[Floats, Floats]:
        """(batch, side, side, 3) → class tokens (batch, 384) and patch tokens (batch, grid, grid, 384)."""
        [tokens] = self._session.run(None, {"pixels": squares})
        return tokens[:, 0], tokens[:, 1:].reshape(len(squares), self.grid, self.grid, -1)


class Siglip:
    """SigLIP's image tower: what things are called, for any part of an image."""

    grid, side = 14, 224

    def __init__(self, *, device: Device = "cpu") -> None:
        self._session = open_session("siglip-image", SIGLIP, towers.siglip_image, device=device)

    def __call__(self, squares: Pixels, masks: Floats) -> Floats:
        """(batch, 224, 224, 3) and weights from 0 to 1, (batch, m, 14, 14) → (batch, m, 768)."""
        weights = np.maximum(masks.reshape(*masks.shape[:2], -1), 1e-7, dtype=np.float32)  # It takes a log.
        [vectors] = self._session.run(None, {"pixels": squares, "masks": weights})
        return vectors
