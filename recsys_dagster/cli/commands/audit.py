"""`recsys audit`"""

from datetime import date
from pathlib import Path

import click

from recsys_dagster.cli.options import built_cutoff_option, current_workspace, project_option


@click.group("audit")
@project_option
def command() -> None:
    """Check the LLM's labels against a person's verdicts."""


@command.command("export")
@project_option
@built_cutoff_option
@click.option("--to", "file", required=True, type=click.Path(path_type=Path), help="The CSV file to write.")
@click.option("--size", default=100, show_default=True, type=click.IntRange(1), help="How many pairs.")
def export(cutoff: date | None, file: Path, size: int) -> None:
    """Write a stratified sample to judge, with the model's labels hidden."""
    from recsys_dagster.llm.audit import export_sample

    click.echo("\n".join(export_sample(current_workspace(), cutoff, size, file)))


@command.command("import")
@project_option
@built_cutoff_option
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--auditor", help="Who gave the verdicts, for the records.")
def import_(cutoff: date | None, file: Path, auditor: str | None) -> None:
    """Keep the verdicts in FILE, which then override the model's labels, and report agreement."""
    from recsys_dagster.llm.audit import import_verdicts

    click.echo("\n".join(import_verdicts(current_workspace(), cutoff, file, auditor)))


@command.command("report")
@project_option
@built_cutoff_option
def report(cutoff: date | None) -> None:
    """Report agreement and Cohen's kappa between a cutoff's labels and the verdicts."""
    from recsys_dagster.llm.audit import agreement_lines

    click.echo("\n".join(agreement_lines(current_workspace(), cutoff)))
