"""`recsys simulate`."""

from pathlib import Path
from typing import Any

import click

SHAPES = ("warehouse", "event-log", "views-only", "tv")


@click.command("simulate", context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--shape",
    type=click.Choice(SHAPES),
    default=SHAPES[0],
    help="Weekly dumps with rights and impressions; a log and a catalogue; a log alone; "
    "or episodes, regional rights and rating codes.",
)
@click.option("--users", type=click.IntRange(min=1), default=2_000)
@click.option("--titles", type=click.IntRange(min=1), default=600)
@click.option("--views", type=click.IntRange(min=1), default=60_000, help="Roughly.")
@click.option("--days", type=click.IntRange(1, 365), default=70)
@click.option("--language", type=click.Choice(["en", "ja"]), default="en")
@click.option("--grades", is_flag=True, help="Add the share watched, ratings, likes and dislikes.")
@click.option("--repeats", is_flag=True, help="Let viewers come back to favourites, and list those again.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
def command(folder: Path, shape: str, **size: Any) -> None:
    """Write a simulated service and its project file into a new FOLDER."""
    from recsys_dagster.onboarding.simulation.export import write_event_log, write_warehouse
    from recsys_dagster.onboarding.simulation.service import Service
    from recsys_dagster.onboarding.simulation.tv import write_tv

    if folder.exists() and any(folder.iterdir()):
        raise click.ClickException(
            f"{folder} is not empty. Name a new folder, so that no file is overwritten."
        )
    service = Service(**size)
    if shape == "tv" and (service.grades or service.repeats):
        raise click.UsageError("--grades and --repeats go with any shape but tv.")
    if shape == "warehouse":
        project_file = write_warehouse(service, folder)
    elif shape == "tv":
        project_file = write_tv(service, folder)
    else:
        project_file = write_event_log(service, folder, with_catalogue=shape == "event-log")
    click.echo(
        f"Wrote simulated data. Run it with:\n  recsys --project {project_file} run --cutoff {service.cutoff}"
    )
