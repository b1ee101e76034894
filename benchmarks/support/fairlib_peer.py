"""fairlib 0.1.0, set up to train evenhand's network on given rows.

It is installed apart, under build/peers, and without its pinned dependencies, which no longer
resolve. So it runs on the same torch as evenhand.
"""

import contextlib
import functools
import io
import logging
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import torch
from sklearn.linear_model import LogisticRegression

HOME = Path(__file__).resolve().parents[2] / "build" / "peers" / "fairlib"
CONTRASTIVE = {"FCL": True, "fcl_lambda_y": 0.01, "fcl_lambda_g": 0.01}
METHODS = {
    "ce": {},
    "balanced": {"BT": "Reweighting", "BTObj": "stratified_y"},
    "gate": {"gated": True, "BT": "Resampling", "BTObj": "stratified_y"},
    "fairbatch": {"DyBT": "FairBatch", "DyBTObj": "stratified_y", "DyBTalpha": 0.05},
    "eo-glb": {"DyBT": "GroupDifference", "DyBTObj": "joint", "DyBTalpha": 0.02},
    "eo-cla": {"DyBT": "GroupDifference", "DyBTObj": "EO", "DyBTalpha": 0.02},
    "con-dp": CONTRASTIVE | {"FCLObj": "g"},
    "con-eo": CONTRASTIVE | {"FCLObj": "EO"},
    "adv": {"adv_debiasing": True, "adv_num_subDiscriminator": 3, "adv_diverse_lambda": 0.01},
}
_scratch = tempfile.TemporaryDirectory()


@functools.cache
def _fairlib():
    if not (HOME / "fairlib").exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
        subprocess.run([*install, HOME, "fairlib==0.1.0", "seaborn"], check=True)
    sys.path.append(str(HOME))
    # Its loader of images needs torchvision, and is of no use here.
    sys.modules["fairlib.src.dataloaders.loaders.ColoredMNIST"] = mock.Mock()
    import fairlib

    # Two arguments that today's libraries have dropped, or whose default has changed.
    fairlib.networks.INLP.LogisticRegression = lambda multi_class=None, **rest: LogisticRegression(
        **rest
    )
    torch.serialization.load.__kwdefaults__["weights_only"] = False  # its own checkpoints alone
    return fairlib


@contextlib.contextmanager
def quiet():
    logging.disable(logging.CRITICAL)
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


class Peer:
    """One method of fairlib. `splits` maps train, dev and test to evenhand's `Examples`."""

    def __init__(self, method, splits):
        fairlib = self.fairlib = _fairlib()

        class Given(fairlib.dataloaders.utils.BaseDataset):
            def load_data(self):
                rows = splits[self.split]
                self.X, self.y, self.protected_label = rows.features[:], rows.labels, rows.groups

        fairlib.dataloaders.loaders.loader_map["given"] = Given
        train = splits["train"]
        options = METHODS[method] | {
            "dataset": "given",
            "data_dir": _scratch.name,
            "results_dir": _scratch.name,
            "exp_id": method,
            "device_id": -1,
            "emb_size": train.features.shape[1],
            "num_classes": train.n_classes,
            "num_groups": train.n_groups,
            "no_log": True,
            "epochs_since_improvement": 100,
            "INLP_by_class": True,
            "INLP_discriminator_reweighting": "balanced",
        }
        arguments, sys.argv = sys.argv, sys.argv[:1]  # it parses the command line, come what may
        with quiet():
            self.state = fairlib.BaseOptions().get_state(args=options, silence=True)
            self.model = fairlib.networks.get_main_model(self.state)
        sys.argv = arguments
        self.train(0)  # sets up FairBatch's sampler

    def epoch(self):
        """The pass over the training rows alone."""
        with quiet():
            loader = self.state.opt.train_generator
            self.fairlib.networks.utils.train_epoch(self.model, loader, self.state, 0)

    def train(self, epochs):
        """As its users do: each epoch is also scored on dev and test, and written down."""
        self.state.opt.epochs = epochs
        with quiet():
            self.model.train_self()

    def inlp(self, iterations):
        """After `train`."""
        self.state.opt.INLP_n = iterations
        with quiet():
            self.fairlib.networks.INLP.get_INLP_trade_offs(self.model, self.state)
