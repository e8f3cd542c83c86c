"""The folder or bucket that the service reads.

latest                        names the manifest in force; replaced last, in one step
sets/<name>/manifest.json     written once the set's other files are there
sets/<name>/*.parquet
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fsspec

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project

KEPT_SETS = 7
"""A consumer may still be reading a set after `latest` has moved on."""
SET_NAME = re.compile(r"\d{8}T\d{12}Z_\d{4}-\d\d-\d\d")


class Destination:
    def __init__(self, project: Project) -> None:
        if project.publish is None:
            raise UserError(f"{project.file} has no [publish] section. Add one with a `path`.")
        path = project.publish.path
        url = path if "://" in path else str(project.folder / Path(path).expanduser())
        self.name = re.sub(r"://[^/]*@", "://", url)  # without a password
        with self.explained():
            self.files, root = fsspec.url_to_fs(url, **project.publish.storage_options)
        self.root = root.rstrip("/")

    def latest(self) -> Manifest | None:
        """Return the manifest in force."""
        with self.explained():
            try:
                pointer = json.loads(self.files.cat_file(f"{self.root}/latest"))
            except FileNotFoundError:
                return None
            return self.manifest(pointer["publication"])

    def manifest(self, publication: str) -> Manifest | None:
        """Return a set's manifest, or None if the set is gone or was never finished."""
        with self.explained():
            try:
                return Manifest.model_validate_json(
                    self.files.cat_file(self._in(publication, "manifest.json"))
                )
            except FileNotFoundError:
                return None

    def sets(self) -> list[str]:
        """Return the names of all sets, oldest first. Other people's files are not among them."""
        return [name for name in self._names(f"{self.root}/sets") if SET_NAME.fullmatch(name)]

    def upload(self, publication: str, file: Path) -> None:
        with self.explained():
            self.files.makedirs(f"{self.root}/sets/{publication}", exist_ok=True)
            self.files.put_file(str(file), self._in(publication, file.name))

    def download(self, publication: str, file: Path) -> None:
        with self.explained():
            self.files.get_file(self._in(publication, file.name), str(file))

    def write_manifest(self, manifest: Manifest) -> None:
        """Finish a set, and remove the files that its manifest does not name."""
        folder = f"{self.root}/sets/{manifest.publication}"
        self._replace(folder, "manifest.json", manifest.model_dump_json(indent=2))
        named = {"manifest.json", *(shard.path for shard in manifest.files)}
        with self.explained():
            for name in set(self._names(folder)) - named:
                self.files.rm_file(f"{folder}/{name}")

    def point_at(self, manifest: Manifest) -> None:
        pointer = {
            "publication": manifest.publication,
            "cutoff": manifest.cutoff.isoformat(),
            "manifest": f"sets/{manifest.publication}/manifest.json",
        }
        self._replace(self.root, "latest", json.dumps(pointer, indent=2))

    def make_room(self, latest: Manifest | None) -> None:
        """Remove the sets that killed runs left unfinished, and the oldest ones."""
        names = self.sets()
        kept = [name for name in names if self.manifest(name)][1 - KEPT_SETS :]
        for name in names:
            if name not in kept and not (latest and name == latest.publication):
                self.remove(name)

    def remove(self, publication: str) -> None:
        folder = f"{self.root}/sets/{publication}"
        # The manifest goes first, so that a set that is half removed does not look whole.
        names = sorted(self._names(folder), key=lambda name: name != "manifest.json")
        with self.explained():
            for name in names:
                self.files.rm_file(f"{folder}/{name}")
            self.files.invalidate_cache()
            if self.files.exists(folder):  # in a bucket, a folder goes with its last file
                self.files.rmdir(folder)

    def _in(self, publication: str, name: str) -> str:
        return f"{self.root}/sets/{publication}/{name}"

    def _names(self, folder: str) -> list[str]:
        with self.explained():
            self.files.invalidate_cache()
            paths = self.files.ls(folder, detail=False) if self.files.exists(folder) else []
        return sorted(path.rstrip("/").rpartition("/")[2] for path in paths)

    def _replace(self, folder: str, name: str, text: str) -> None:
        """A rename is atomic in a folder, and so is the copy that stands for it in a bucket."""
        with self.explained():
            self.files.pipe_file(f"{folder}/.{name}.partial", text.encode())
            self.files.mv(f"{folder}/.{name}.partial", f"{folder}/{name}")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # each of fsspec's back ends has its own types
            reason = str(error).partition("\n")[0]
            raise UserError(
                f"Cannot use [publish] path {self.name}: {type(error).__name__}: {reason}"
            ) from None
