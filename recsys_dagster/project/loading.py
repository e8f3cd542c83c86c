"""Read and validate a project file."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from recsys_dagster.errors import UserError
from recsys_dagster.project.model import Project


def load_project(file: Path) -> Project:
    """Return the project that `file` describes, or raise an error that names the faulty key."""
    try:
        keys = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        return Project.model_validate({**keys, "file": file.resolve()})
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise UserError(f"{file}: {error}") from None
