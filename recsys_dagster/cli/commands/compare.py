"""`recsys compare`."""

from datetime import date, timedelta

import click

from recsys_dagster.cli.options import Date, project_option


@click.command("compare")
@click.argument("sides", nargs=-1, required=True, metavar="[PROJECT] OTHER")
@click.option("--cutoff", type=Date(), required=True, help="The first cutoff.")
@click.option("--until", type=Date(), help="The last cutoff.")
@click.option("--every", type=click.IntRange(1), default=1, show_default=True, help="Days between cutoffs.")
@project_option
def command(sides: tuple[str, ...], cutoff: date, until: date | None, every: int) -> None:
    """Score a project beside another project file, or beside lists from your current system.

    OTHER is a .toml file, or a file with the columns user_id, item_id and rank. For several cutoffs,
    give it a cutoff column or put {cutoff} in its name. Nothing is published.
    """
    if len(sides) > 2:
        raise click.UsageError("Give at most two things to compare. Put a glob in quotes.")
    if until and until < cutoff:
        raise click.BadParameter(f"{until} is before the cutoff {cutoff}", param_hint="--until")
    from recsys_dagster.cli.comparison_text import describe
    from recsys_dagster.orchestration.comparing import compare
    from recsys_dagster.workspace import open_workspace

    *first, other = sides
    workspace = open_workspace(*first)
    cutoffs = [cutoff + timedelta(days=day) for day in range(0, ((until or cutoff) - cutoff).days + 1, every)]
    click.echo(describe(compare(workspace, other, cutoffs)))
