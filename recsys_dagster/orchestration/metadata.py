"""What the UI shows of a table and its checks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from recsys_dagster.store import Check
from recsys_dagster.store.table import Table


def table_metadata(table: Table, path: Path, reused: bool) -> dict[str, Any]:
    """Users' text goes in tables and plain text, which the UI never reads as Markdown."""
    columns = [dg.TableColumn(name, kind) for name, kind in table.columns.items()]
    metadata = {
        "dagster/row_count": table.rows,
        "dagster/column_schema": dg.TableSchema(columns),
        "file": dg.MetadataValue.path(path),
        "reused": reused,
        **table.figures,
        **{name: dg.MetadataValue.url(url) for name, url in table.links.items()},
    }
    if table.preview:
        rows = [{name: cell or "" for name, cell in row.items()} for row in table.preview]
        metadata["preview"] = dg.MetadataValue.table([dg.TableRecord(row) for row in rows])
    if table.notes:
        metadata["notes"] = dg.MetadataValue.text("\n".join(table.notes))
    return metadata


def check_specs(asset: str, checks: Sequence[Check]) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(
            check.name, asset=asset, description=check.description, blocking=check.on_failure != "warn"
        )
        for check in checks
    ]


def check_results(
    asset: str, checks: Sequence[Check], problems: dict[str, str | None]
) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(
            asset_key=asset,
            check_name=check.name,
            passed=problems[check.name] is None,
            description=problems[check.name],
            severity=dg.AssetCheckSeverity.WARN
            if check.on_failure == "warn"
            else dg.AssetCheckSeverity.ERROR,
        )
        for check in checks
    ]
