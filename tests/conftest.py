import json
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from evenhand.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test works in an empty folder, with an empty cache."""
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def error(self):
        """The one message of a refusal."""
        assert self.status == 2, self.err
        assert self.out == ""
        (message,) = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        assert "Traceback" not in self.err
        return message


@pytest.fixture
def run(capsys):
    """The command line, in this process. A string is split at spaces; the rest stay whole."""

    def call(words, *more):
        capsys.readouterr()
        status = main([*words.split(), *map(str, more)])
        return Ran(status, *capsys.readouterr())

    return call
