"""Write a simulated service's files, with the project file that maps them."""

from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from string import Template

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from recsys_dagster.onboarding.simulation import catalogue
from recsys_dagster.onboarding.simulation.activity import daily_logs
from recsys_dagster.onboarding.simulation.service import SECONDS_A_DAY, Service
from recsys_dagster.onboarding.simulation.world import World
from recsys_dagster.progress import track
from recsys_dagster.store.files import atomically

MODELS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "ja": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
GRADING = '\nwatched = "watched_share"\nrating = "rating"\nrating_grades = [3, 4, 5]'
ACTIONS = '\naction = "action"\nactions = { play = 0, like = 3, dislike = -1 }'
VIEW_KEY = ["profile_id", "series_id", "service_type"]


def write_warehouse(service: Service, folder: Path, with_page: bool = False) -> Path:
    """Write weekly dumps of the two warehouse tables, profiles and impressions. Return the project file."""
    world = World(service)
    described = catalogue.descriptions(world)
    folder.mkdir(parents=True, exist_ok=True)
    csv.write_csv(world.viewers.profiles(), folder / "profiles.csv")
    views_so_far: list[pa.Table] = []
    with ExitStack() as stack:
        impressions = _Appender(folder / "impressions.parquet", stack)
        for day, (views, shown) in enumerate(track(daily_logs(world, True), "simulating", service.days)):
            impressions.write(shown.rename_columns({"at": "shown_at"}))
            views = views.filter(pc.field("watched_share") >= 0.25) if service.grades else views
            views = views.select(VIEW_KEY + ["watched_share", "rating"] * service.grades)
            today = pa.repeat(service.date_of(day), len(views))
            views_so_far.append(views.append_column("last_viewing_date", today))
            if day in service.dump_days:
                views_so_far = [_last_views(views_so_far)]
                dated = f"snapshot_date={service.date_of(day)}"
                csv.write_csv(views_so_far[0], _made(folder / "unique_viewed_series" / dated) / "000.csv")
                items = catalogue.dump(world, described, day)
                pq.write_table(items, _made(folder / "item_information_table" / dated) / "000.parquet")
    return write_project(service, folder, "warehouse", *["page"] * with_page)


def write_event_log(
    service: Service, folder: Path, with_catalogue: bool = True, days: int | None = None
) -> Path:
    """Write one row per view, and one per title if asked. Return the project file.

    `days` stops the log early, for a caller that plays the remaining days itself.
    """
    world = World(service)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        log = _Appender(folder / "views.parquet", stack)
        for views, _ in track(islice(daily_logs(world, False), days), "simulating", days or service.days):
            names = {"profile_id": "user_id", "series_id": "item_id", "at": "viewed_at"}
            log.write(views.drop_columns("service_type").rename_columns(names))
    if not with_catalogue:
        return write_project(service, folder, "event_log")
    names = {"series_id": "item_id", f"series_title_{service.language}": "title"}
    items = catalogue.descriptions(world).drop_columns("age_rating").rename_columns(names)
    released = service.instants(world.titles.released * SECONDS_A_DAY)
    pq.write_table(items.append_column("released_at", released), folder / "items.parquet")
    return write_project(service, folder, "event_log", "items")


class _Appender:
    """A Parquet file that takes its schema from the first rows, and is closed with `stack`."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._writer: pq.ParquetWriter | None = None

    def write(self, rows: pa.Table) -> None:
        self._writer = self._writer or self._stack.enter_context(pq.ParquetWriter(self._path, rows.schema))
        self._writer.write_table(rows, row_group_size=2**17)


def _last_views(views: list[pa.Table]) -> pa.Table:
    """Keep each viewer's latest date for a title and offer: a re-watch overwrites the earlier one."""
    rows = pa.concat_tables(views, promote_options="default")
    kept = {"last_viewing_date": "max", "watched_share": "max", "rating": "last"}
    kept = {column: how for column, how in kept.items() if column in rows.column_names}
    latest = rows.group_by(VIEW_KEY, use_threads=False).aggregate(list(kept.items()))
    return latest.rename_columns({f"{column}_{how}": column for column, how in kept.items()})


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_project(service: Service, folder: Path, *parts: str) -> Path:
    """Write the project file last, so that its presence means that the data is whole."""
    templates = Path(__file__).with_name("templates")
    text = "\n".join((templates / f"{part}.toml").read_text(encoding="utf-8") for part in ("top", *parts))
    text += "\n[ranking]\nrepeats = true\n" * service.repeats
    grading = GRADING + ACTIONS * (parts[0] != "warehouse")
    values = {
        **vars(service),
        "timezone": service.timezone,
        "model": MODELS[service.language],
        "grading": grading * service.grades,
        "shape": parts[0].replace("_", " "),
    }
    with atomically(folder / "project.toml") as temporary:
        temporary.write_text(Template(text).substitute(values), encoding="utf-8")
    return folder / "project.toml"
