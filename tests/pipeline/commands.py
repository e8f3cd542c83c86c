"""The two commands that build a cutoff, run as a user runs them."""

import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


def run(*command, cwd: Path, **variables) -> tuple[int, str]:
    """Return the exit status, and all that was printed."""
    environment = os.environ | {"DAGSTER_DISABLE_TELEMETRY": "1"} | {k: str(v) for k, v in variables.items()}
    done = subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return done.returncode, done.stdout


def materialize(cutoff, cwd: Path, **variables) -> tuple[int, str]:
    selection = ["-m", "recsys_dagster", "--select", "*", "--partition", str(cutoff)]
    return run(BIN / "dagster", "asset", "materialize", *selection, cwd=cwd, **variables)
