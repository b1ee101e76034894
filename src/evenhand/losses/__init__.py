"""The fairness terms of evenhand's methods, for use in any PyTorch loop.

Labels and groups are integer tensors with one code for each row. Keep them on the CPU if you can:
the sizes of their cells are counted there, and fetching them from a GPU makes it wait. Every term
is computed in at least float32, also under autocast.
"""

from evenhand.losses.adversarial import AdversarialLoss
from evenhand.losses.contrastive import contrastive_loss
from evenhand.losses.equal import equal_opportunity_loss
from evenhand.losses.matching import scrub_loss
from evenhand.losses.sampler import FairBatchSampler

__all__ = [
    "AdversarialLoss",
    "FairBatchSampler",
    "contrastive_loss",
    "equal_opportunity_loss",
    "scrub_loss",
]
