"""`recsys prune`."""

import click

from recsys_dagster.cli.options import current_workspace, project_option

DEFAULT_KEEP_DAYS = 30


@click.command("prune")
@click.option(
    "--keep-days",
    type=click.IntRange(min=0),
    help=f"Days to keep before the newest published cutoff. By default [operations] keep_days, or {DEFAULT_KEEP_DAYS}.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@project_option
def command(keep_days: int | None, dry_run: bool) -> None:
    """Drop the derived files of old cutoffs; they can be built again.

    Records, reports and metrics stay, as do the published cutoff and those whose window is open.
    """
    from tqdm import tqdm

    from recsys_dagster.upkeep.pruning import prune

    workspace = current_workspace()
    choices = (keep_days, workspace.project.operations.keep_days, DEFAULT_KEEP_DAYS)
    days = next(choice for choice in choices if choice is not None)
    sizes = prune(workspace.project, workspace.store, days, dry_run)
    if not sizes:
        click.echo(f"Nothing to prune: no finished cutoff is more than {days} days older than the newest.")
        return
    cutoffs = sorted(file.stem for file in sizes)
    click.echo(
        f"{'Would remove' if dry_run else 'Removed'} {len(sizes):,} files of {cutoffs[0]} to {cutoffs[-1]}: "
        f"{tqdm.format_sizeof(sum(sizes.values()), 'B')}."
    )
