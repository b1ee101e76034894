"""The debiasing methods, as objects that hold their settings.

Pass one wherever a method's name is taken: `FairClassifier(method=ConDp(strength=1e-3))`.
"""

from evenhand.methods.adv import Adv
from evenhand.methods.adv_output import AdvOutput
from evenhand.methods.balanced import Balanced
from evenhand.methods.base import Method
from evenhand.methods.ce import Ce
from evenhand.methods.contrastive import ConDp, ConEo
from evenhand.methods.eo import EoCla, EoGlb
from evenhand.methods.fairbatch import FairBatch
from evenhand.methods.gate import Gate
from evenhand.methods.inlp import Inlp
from evenhand.methods.leace import Leace
from evenhand.methods.offsets import Offsets
from evenhand.methods.rba import Rba
from evenhand.methods.scrub import Scrub

__all__ = [
    "Adv",
    "AdvOutput",
    "Balanced",
    "Ce",
    "ConDp",
    "ConEo",
    "EoCla",
    "EoGlb",
    "FairBatch",
    "Gate",
    "Inlp",
    "Leace",
    "Method",
    "Offsets",
    "Rba",
    "Scrub",
]
