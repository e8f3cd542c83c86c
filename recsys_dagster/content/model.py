"""Which embedding model a project names, found without loading it."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store.table import digest


@dataclass(frozen=True)
class Model:
    name: str
    revision: str
    """The commit on the model hub, or a hash of the folder's files."""
    folder: Path | None = None

    @property
    def version(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def short_name(self) -> str:
        return Path(self.name).name


def find_model(base: Path, name: str, revision: str | None = None) -> Model:
    """Return the model in the folder `base / name`, or else on the hub. The network is needed only once."""
    folder = base / Path(name).expanduser()
    if folder.is_dir():
        return Model(name, _folder_hash(folder), folder)
    if name.startswith((".", "/", "~")):
        raise FileNotFoundError(f"{folder} is not a folder")
    return Model(name, _hub_commit(name, revision))


def locate_model(project: Project) -> Model:
    """Return the project's embedding model, with its exact revision."""
    name = project.embedding.model
    if "/" not in name and not (project.folder / name).is_dir():
        name = f"sentence-transformers/{name}"  # as the library reads a short name
    try:
        return find_model(project.folder, name, project.embedding.revision)
    except Exception as error:  # the hub's client raises HTTP, OS and value errors with no common base
        raise unloadable(project, error) from None


def unloadable(project: Project, cause: object) -> UserError:
    reason = str(cause).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    return UserError(
        f"{project.file}: cannot load [embedding] model {project.embedding.model!r}: {reason}. "
        "Name a sentence-transformers model on the Hugging Face hub, whose first use needs the network, "
        "or a folder that holds one."
    )


def _hub_commit(name: str, revision: str | None) -> str:
    import huggingface_hub as hub

    file = hub.try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(file, str):
        file = hub.hf_hub_download(name, "config.json", revision=revision)
    return Path(file).parent.name  # the hub's cache keeps a file at snapshots/<commit>/<name>


def _folder_hash(folder: Path) -> str:
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    shown = [name for name in names if "/." not in f"/{name}"]  # .git and .cache are not the model
    return digest({name: _file_hash(folder / name, (folder / name).stat().st_mtime_ns) for name in shown})


@cache
def _file_hash(file: Path, modified: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
