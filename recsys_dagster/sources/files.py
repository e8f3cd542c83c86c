"""Find a source's files, and what their names say."""

import glob
import os
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from recsys_dagster.errors import UserError

FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
}


def file_format(file: Path) -> str | None:
    return FORMATS.get(Path(file.name.lower().removesuffix(".gz")).suffix)


def find_files(folder: Path, pattern: str, key: str, any_format: bool = False) -> list[Path]:
    """Return the files that a file name, folder or glob stands for. `key` is where it was set."""
    path = Path(pattern).expanduser()
    named = folder / path
    globbed = [] if named.exists() else glob.glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207
    matches = [folder / name for name in globbed if _hidden_only_as_spelt(Path(name), path)]
    found = {
        file
        for match in ([named] if named.exists() else matches)
        for file in (match.rglob("*") if match.is_dir() else [match])
        if file.is_file() and not any(map(_is_hidden, file.relative_to(match).parts))
    }
    if not found:
        raise UserError(f"{key}: no file matches {named}.")
    for file in sorted(found):
        if not any_format and not file_format(file):
            raise UserError(
                f"{key}: {file} is not named as Parquet, CSV, TSV or JSON Lines "
                f"({', '.join(FORMATS)}, each with or without .gz)."
            )
    return sorted(found)


def would_read(folder: Path, pattern: str, file: Path) -> bool:
    """Whether a source's file name, folder or glob takes in `file`, which need not exist yet."""
    file, path = file.resolve(), Path(pattern).expanduser()
    globbed = glob.glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207
    if any(file.is_relative_to((folder / name).resolve()) for name in [str(path), *globbed]):
        return True
    return file.match(os.path.normpath(glob.escape(str(folder.resolve())) / path))


def _is_hidden(name: str) -> bool:
    """Exports leave _SUCCESS and _temporary, and the store may lie in .recsys."""
    return name.startswith((".", "_"))


def _hidden_only_as_spelt(match: Path, pattern: Path) -> bool:
    """Whether the pattern writes out the first character of each hidden name in its match."""
    hidden, spelt = (list(filter(_is_hidden, path.parts)) for path in (match, pattern))
    return len(hidden) == len(spelt) and all(map(fnmatchcase, hidden, spelt, strict=False))


def short_name(file: Path, folder: Path) -> Path:
    return file.relative_to(folder) if file.is_relative_to(folder) else file


def folder_columns(file: Path) -> dict[str, str | None]:
    """Return the columns that folders named `column=value` supply."""
    pairs = (part.split("=", 1) for part in file.parts[:-1] if "=" in part)
    return {name: None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text) for name, text in pairs}


def file_stamps(files: list[Path]) -> list[tuple[object, ...]]:
    """Describe files without reading them. The change time catches a copy that keeps the old mtime."""
    return [(file, (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
