"""The package as users get it. Run with `pytest -m install`."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_git_install_runs_the_default_study_and_finds_a_plugin_package(tmp_path):
    run(sys.executable, "-m", "venv", "environment", cwd=tmp_path)
    programs = tmp_path / "environment" / ("Scripts" if sys.platform == "win32" else "bin")
    plugin = shutil.copytree(ROOT / "examples" / "package", tmp_path / "plugin")
    run(programs / "pip", "install", f"git+{ROOT.as_uri()}", plugin, cwd=tmp_path)
    for name in ("algorithms", "problems", "reports"):  # a user's own modules of these names are no obstacle
        (tmp_path / f"{name}.py").write_text("raise ImportError")

    assert "Wilcoxon" in run(programs / "python", "-m", "optibench", "compare", cwd=tmp_path).stdout
    with open(tmp_path / "results" / "runs.csv", encoding="utf-8") as file:
        assert [(row["evaluations"], row["status"]) for row in csv.DictReader(file)] == [("50000", "ok")] * 8 * 9 * 30
    assert "Compiling" not in run(programs / "optibench", "compare", "--out", "again", cwd=tmp_path).stderr

    assert "one_plus_one" in run(programs / "optibench", "list", cwd=tmp_path).stdout
    study = "-a", "one_plus_one,random", "-p", "sphere", "--out", "plugin-results"
    assert "one_plus_one" in run(programs / "optibench", "compare", *study, cwd=tmp_path).stdout
