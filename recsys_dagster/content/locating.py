"""Which embedding model a project names, found without loading it."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project

SETTINGS = "config_sentence_transformers.json"


@dataclass(frozen=True)
class Model:
    name: str
    revision: str
    """The commit on the model hub, or a hash of the folder's files."""
    folder: Path | None = None
    variant: str = ""
    """Marks a model that sets a prompt or a width, so that vectors made without those are not reused."""

    @property
    def version(self) -> str:
        return f"{self.name}@{self.revision}{self.variant}"

    @property
    def short_name(self) -> str:
        return Path(self.name).name + self.variant

    def file(self, name: str) -> Path | None:
        """Return one of the model's files, if it is on this machine."""
        if self.folder:
            return self.folder / name if (self.folder / name).is_file() else None
        return _downloaded(self.name, name, self.revision)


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
        model = find_model(project.folder, name, project.embedding.revision)
        return replace(model, variant=_variant(model))
    except Exception as error:  # the hub's client raises HTTP, OS and value errors with no common base
        raise unloadable(project, error) from None


def unloadable(project: Project, cause: object) -> UserError:
    reason = str(cause).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
    return UserError(
        f"{project.file}: cannot load [embedding] model {project.embedding.model!r}: {reason}. "
        "Name a sentence-transformers model on the Hugging Face hub, whose first use needs the network, "
        "or a folder that holds one."
    )


def _variant(model: Model) -> str:
    file = model.file(SETTINGS)
    settings = json.loads(file.read_bytes()) if file else {}
    prompt = (settings.get("prompts") or {}).get(settings.get("default_prompt_name"))
    width = settings.get("truncate_dim")
    return ("+prompt" if prompt else "") + (f"+{width}d" if width else "")


def _hub_commit(name: str, revision: str | None) -> str:
    """A plain transformers model has only the first of these files, and a static model only the second."""
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError

    names, absences = ("config.json", SETTINGS), []
    files = [file for each in names if (file := _downloaded(name, each, revision))]
    for each in () if files else names:
        try:
            files.append(Path(hub.hf_hub_download(name, each, revision=revision)))
        except EntryNotFoundError as error:
            absences.append(error)
    if not files:
        raise absences[0]
    return files[0].parent.name  # the hub's cache keeps a file at snapshots/<commit>/<name>


def _downloaded(name: str, file: str, revision: str | None) -> Path | None:
    import huggingface_hub as hub

    found = hub.try_to_load_from_cache(name, file, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _folder_hash(folder: Path) -> str:
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    shown = [name for name in names if "/." not in f"/{name}"]  # .git and .cache are not the model
    return digest({name: _file_hash(folder / name, (folder / name).stat().st_mtime_ns) for name in shown})


@cache
def _file_hash(file: Path, modified: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
