"""Drawing by lot who is offered a place first."""

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray

BLOCK = 6


def draw_lots(risk: FloatArray, share: float, rng: np.random.Generator) -> BoolArray:
    """Who is offered first: `share` of each six patients who are next to each other in risk.

    `share` is in whole sixths. A last, short block is cut from a whole one, so every patient has
    the same chance, even one who is drawn alone.
    """
    blocks = np.tile(np.arange(BLOCK) < round(share * BLOCK), (len(risk) // BLOCK + 1, 1))
    offered = np.empty(len(risk), bool)
    offered[np.argsort(-risk)] = rng.permuted(blocks, axis=1).ravel()[: len(risk)]
    return offered
