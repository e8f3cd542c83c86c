"""The folder or bucket that the service reads.

latest                        names the manifest in force; replaced last, in one step
sets/<name>/manifest.json     written once the set's other files are there
sets/<name>/*.parquet
"""

import json
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store.files import atomically, remove_partials

KEPT_SETS = 7
"""A consumer may still be reading a set after `latest` has moved on."""
SET_NAME = re.compile(r"\d{8}T\d{12}Z_\d{4}-\d\d-\d\d")
BUCKETS = {"s3", "s3a", "gs", "gcs", "abfs", "az"}
"""These have no folders, and asking them for one may create the bucket. A write there is one step."""
SEAL = "checksum"


class DamagedError(UserError):
    """A published file is not as it was written."""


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
        self.is_folder = isinstance(self.files, LocalFileSystem)
        self.is_bucket = url.partition("://")[0] in BUCKETS
        self.key = digest(path.rpartition("@")[2].rstrip("/") if "://" in path else Path(path))
        """Stands for it in the records, and stays the same when the project's folder moves."""

    def named(self) -> str | None:
        """Return the name of the set that `latest` points at, or None if there is no `latest`."""
        if (content := self._read(self.root, "latest")) is None:
            return None
        with suppress(ValueError, LookupError, TypeError):
            pointer = json.loads(content)
            name = pointer["publication"]
            if SET_NAME.fullmatch(name) and pointer.items() >= _pointer(name).items():
                return name
        raise DamagedError(f"{self.name}/latest is damaged.")

    def latest(self) -> Manifest | None:
        """Return the manifest that `latest` points at."""
        return self.manifest(name) if (name := self.named()) else None

    def manifest(self, publication: str) -> Manifest | None:
        """Return a set's manifest, or None if the set is gone or was never finished."""
        if (content := self._read(self._folder(publication), "manifest.json")) is None:
            return None
        with suppress(ValueError):
            manifest, fields = Manifest.model_validate_json(content), json.loads(content)
            adds_up = manifest.default_list and manifest.rows == sum(shard.rows for shard in manifest.shards)
            seal = fields.pop(SEAL, None)
            is_sealed = seal == digest(fields) or not (seal or manifest.owner)  # older sets have neither
            if manifest.publication == publication and adds_up and is_sealed:
                return manifest
        raise DamagedError(f"{self.name}/sets/{publication}/manifest.json is damaged.")

    def whole_manifest(self, publication: str) -> Manifest:
        """Return the manifest of a set that must have one."""
        if manifest := self.manifest(publication):
            return manifest
        raise DamagedError(f"{self.name}/sets/{publication}/manifest.json is missing.")

    def sets(self) -> list[str]:
        """Return the names of all sets, oldest first. Other people's files are not among them."""
        return sorted(name for name in self._list(f"{self.root}/sets") if SET_NAME.fullmatch(name))

    def listing(self, publication: str) -> dict[str, Any]:
        """Return each file of a set, with its size and, in a bucket, what changes with its content."""
        return self._list(self._folder(publication))

    def is_finished(self, publication: str) -> bool:
        return "manifest.json" in self.listing(publication)

    @contextmanager
    def reading(self, publication: str, name: str) -> Iterator[Any]:
        with self.explained(), self.files.open(self._in(publication, name), "rb") as file:
            yield file

    def upload(self, publication: str, file: Path) -> None:
        with self.explained():
            if self.is_folder:
                with atomically(Path(self._in(publication, file.name))) as temporary:
                    shutil.copyfile(file, temporary)
                return
            if not self.is_bucket:
                self.files.makedirs(self._folder(publication), exist_ok=True)
            self.files.put_file(str(file), self._in(publication, file.name))

    def write_manifest(self, manifest: Manifest) -> None:
        """Finish a set, and remove the files that its manifest does not name."""
        folder, fields = self._folder(manifest.publication), manifest.model_dump(mode="json")
        self._replace(folder, "manifest.json", fields | {SEAL: digest(fields)})
        named = {"manifest.json", *(shard.path for shard in manifest.files)}
        with self.explained():
            for name in set(self._list(folder)) - named:
                self.files.rm_file(f"{folder}/{name}")

    def point_at(self, manifest: Manifest) -> None:
        self._replace(self.root, "latest", _pointer(manifest.publication))

    def make_room(self, in_force: Manifest | None, served: Collection[str]) -> list[str]:
        """Remove the sets that killed runs left unfinished, and the oldest. Name the old ones that are damaged."""
        spared, finished, notes = in_force and in_force.publication, [], []
        for name in (names := self.sets()):
            if name in served or self.is_finished(name):
                finished.append(name)
                try:
                    self.whole_manifest(name)
                except DamagedError as error:
                    notes += [] if name == spared else [f"{error} That set is no longer in force."]
        for name in set(names) - {*finished[1 - KEPT_SETS :], spared}:
            self.remove(name)
        return notes

    def remove(self, publication: str) -> None:
        folder = self._folder(publication)
        # The manifest goes first, so that a set that is half removed does not look whole.
        names = sorted(self._list(folder), key=lambda name: name != "manifest.json")
        with self.explained():
            for name in names:
                self.files.rm_file(f"{folder}/{name}")
            if not self.is_bucket and self.files.exists(folder):
                self.files.rmdir(folder)

    def _folder(self, publication: str) -> str:
        return f"{self.root}/sets/{publication}"

    def _in(self, publication: str, name: str) -> str:
        return f"{self._folder(publication)}/{name}"

    def _read(self, folder: str, name: str) -> bytes | None:
        with self.explained():
            self.files.invalidate_cache()
            try:
                return self.files.cat_file(f"{folder}/{name}")
            except FileNotFoundError:
                return None
            except PermissionError:
                # To someone who may list only a prefix, S3 says "forbidden" of a key that does not exist.
                if name in self._list(folder):
                    raise
                return None

    def _list(self, folder: str) -> dict[str, Any]:
        with self.explained():
            self.files.invalidate_cache()
            try:
                found = self.files.ls(folder, detail=True)
            except FileNotFoundError:
                return {}
        return {
            info["name"].rstrip("/").rpartition("/")[2]: [info.get(key) for key in ("size", "ETag", "etag")]
            for info in found
        }

    def _replace(self, folder: str, name: str, fields: dict[str, Any]) -> None:
        path, content = f"{folder}/{name}", json.dumps(fields, indent=2, ensure_ascii=False).encode()
        with self.explained():
            if self.is_folder:
                remove_partials(Path(path))
                with atomically(Path(path)) as temporary:
                    temporary.write_bytes(content)
            elif self.is_bucket:
                self.files.pipe_file(path, content)
            else:
                self.files.pipe_file(f"{folder}/.{name}.partial", content)
                self.files.mv(f"{folder}/.{name}.partial", path)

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


def _pointer(publication: str) -> dict[str, str]:
    return {
        "publication": publication,
        "cutoff": publication.rpartition("_")[2],
        "manifest": f"sets/{publication}/manifest.json",
    }
