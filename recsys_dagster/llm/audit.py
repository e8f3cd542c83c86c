"""Let a person check the LLM: export a blind sample, import their verdicts, and measure agreement."""

import csv
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from recsys_dagster.errors import UserError
from recsys_dagster.llm import replies, verdicts
from recsys_dagster.llm.parsing import LABELS
from recsys_dagster.packaged import query
from recsys_dagster.store import Connection, Workspace
from recsys_dagster.store.export import write_rows
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.store.records import append_record


def export_sample(workspace: Workspace, cutoff: date | None, size: int, file: Path) -> list[str]:
    """Write pairs that have no verdict yet, equally many from each stratum, without the model's label."""
    if file.suffix.lower() != ".csv":
        raise UserError(f"{file}: the name must end in .csv.")
    if file.exists():
        raise UserError(
            f"{file} exists, and may hold verdicts. Import it and remove it, or name another file."
        )
    with _labels(workspace, cutoff, "readers", "item_cards") as db:
        db.execute(f"create temp table sample as {query('llm/audit_sample')}", {"size": size})
        count = write_rows(db, "from sample order by pair", file, ids=())
        [(rubric,)] = db.execute("select min(rubric) from llm_labels").fetchall()
    # Without a byte order mark, Excel misreads every letter outside ASCII.
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
    return [
        f"Wrote {count:,} pairs to {file}. The model was given this rubric: {rubric}",
        "Under `verdict`, write 1 if the reader would be interested, 0 if not, and nothing if unsure.",
        f"Then run `recsys audit import {file}`.",
    ]


def import_verdicts(workspace: Workspace, cutoff: date | None, file: Path, auditor: str | None) -> list[str]:
    """Keep a file's verdicts in the records: all of them, or none if a row is faulty."""
    given = _read_verdicts(file)
    with _labels(workspace, cutoff) as db, workspace.store.lock(verdicts.KIND):
        replies.define_records(db, workspace.store, replies.KIND, replies.SCHEMA)
        db.register("given", pa.table({"pair": list(given), "verdict": list(given.values())}))
        rows = db.sql(query("llm/given_verdicts"), params={"auditor": auditor}).to_arrow_table()
        if unknown := sorted(set(given) - set(rows["pair"].to_pylist())):
            raise UserError(
                f"{file}: {len(unknown):,} pairs, such as {unknown[0]!r}, were never labelled in this store, "
                "or their user was forgotten. Remove those rows. Nothing was imported."
            )
        new = rows.filter(rows["is_new"]).select(verdicts.SCHEMA.names).cast(verdicts.SCHEMA)
        if len(new):
            append_record(workspace.store, verdicts.KIND, new)
    done = f"Imported {len(new):,} new verdicts of {len(given):,}. From the next run, they override labels."
    return [done, *agreement_lines(workspace, cutoff)]


def agreement_lines(workspace: Workspace, cutoff: date | None) -> list[str]:
    with _labels(workspace, cutoff) as db:
        cells = db.execute(query("llm/audit_agreement")).fetchnumpy()
    counted, weighted = np.zeros((2, 2, 2))
    np.add.at(counted, (cells["label"], cells["verdict"]), 1)
    np.add.at(weighted, (cells["label"], cells["verdict"]), cells["weight"])
    if not counted.any():
        return ["No label of this cutoff has a verdict. Run `recsys audit export --to audit.csv`."]
    return [
        f"On {counted.sum():,.0f} audited labels: {_agreement(counted)}.",
        f"Weighted by the sizes of the audited strata: {_agreement(weighted)}.",
        f"The model said 1 and the verdict is 0 on {counted[1, 0]:,.0f}; the reverse on {counted[0, 1]:,.0f}.",
    ]


def cohens_kappa(table: np.ndarray) -> float:
    """Return how far two raters' agreement is from chance (0) towards perfect (1). NaN if chance is perfect.

    >>> round(cohens_kappa(np.array([[20, 5], [10, 15]])), 6)
    0.4
    """
    shares = table / table.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else np.nan


def _agreement(table: np.ndarray) -> str:
    kappa = cohens_kappa(table)
    shown = "undefined, as all are the same" if np.isnan(kappa) else f"{kappa:.2f}"
    return f"agreement {np.trace(table) / table.sum():.1%}, Cohen's kappa {shown}"


def _labels(workspace: Workspace, cutoff: date | None, *others: str) -> Connection:
    """Connect to a cutoff's labels, by default the newest, and to the verdicts as they are now."""
    if workspace.project.learns_from_views:
        raise UserError(f'{workspace.project.file} has no LLM labels to audit: [labels] source is "views".')
    cutoff = cutoff or max(workspace.store.cutoffs("llm_labels"), default=None)
    if not cutoff:
        raise UserError("No labels are built yet. Build them with `recsys run --cutoff DATE`.")
    db, _ = open_cutoff(workspace.project, workspace.store, cutoff, ["llm_labels", *others])
    verdicts.define_verdicts(db, workspace.store)
    db.execute(f"create temp view stratified as {query('llm/audit_strata')}")
    return db


def _read_verdicts(file: Path) -> dict[str, int]:
    """A spreadsheet may save another delimiter or encoding. The two columns that matter are ASCII."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            lines = list(text) or [""]
        rows = list(csv.DictReader(lines, delimiter=max(",;\t", key=lines[0].count)))
    except (OSError, csv.Error) as error:
        raise UserError(f"Cannot read {file}: {error}") from None
    if not rows or not {"pair", "verdict"} <= set(rows[0]):
        raise UserError(
            f"{file} needs rows with the columns `pair` and `verdict`, as `recsys audit export` writes."
        )
    given: dict[str, int] = {}
    for number, row in enumerate(rows, start=2):
        if not (word := (row["verdict"] or "").strip()):
            continue
        verdict = LABELS.get(word.lower().removesuffix(".0"))
        if verdict is None:
            raise UserError(
                f"{file}, row {number}: the verdict {word!r} is not 1, 0, yes or no. Nothing was imported."
            )
        if given.setdefault((row["pair"] or "").strip(), verdict) != verdict:
            raise UserError(f"{file}, row {number}: an earlier row gives this pair the opposite verdict.")
    if not given:
        raise UserError(f"{file} has no verdict yet. Write 1 or 0 in its column `verdict`.")
    return given
