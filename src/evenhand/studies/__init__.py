"""The studies of Shen et al. 2022, on any data. Each is a few comparisons and a view of them."""

from collections.abc import Callable

from evenhand.studies.ablation import ablation
from evenhand.studies.attackers import attackers
from evenhand.studies.class_count import class_count
from evenhand.studies.correlation import correlation
from evenhand.studies.main import main
from evenhand.studies.result import Study
from evenhand.studies.setting import Setting
from evenhand.studies.tsne import tsne

STUDIES: dict[str, Callable[[Setting], Study]] = {
    "main": main,
    "correlation": correlation,
    "class-count": class_count,
    "attackers": attackers,
    "ablation": ablation,
    "tsne": tsne,
}
