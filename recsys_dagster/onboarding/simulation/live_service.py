"""A simulated service that shows the published lists, and logs what its viewers do."""

from datetime import date
from itertools import islice
from pathlib import Path
from string import Template

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.onboarding.simulation.activity import daily_logs
from recsys_dagster.onboarding.simulation.engagement import engagement
from recsys_dagster.onboarding.simulation.service import DEVICES, SECONDS_A_DAY, Service
from recsys_dagster.onboarding.simulation.world import World
from recsys_dagster.project import load_project
from recsys_dagster.store.files import atomically

VISITS_A_DAY = 1.0
CHART_LENGTH = 40
NAMES = {"profile_id": "user_id", "series_id": "item_id"}
VIEW_COLUMNS = ["user_id", "item_id", "at", "device"]


class LiveService:
    """Before `start_day` it shows lists of its own. Each day adds one file to each of its logs."""

    def __init__(self, service: Service, start_day: int, folder: Path) -> None:
        self.service, self.world, self.start_day, self.folder = service, World(service), start_day, folder
        self.project_file = folder / "project.toml"
        self._patience = service.random("patience").beta(5, 2, service.users)

    def write_history(self) -> Path:
        """Write the days before the start, and then the project file."""
        for day, (views, shown) in enumerate(islice(daily_logs(self.world, True), self.start_day)):
            self._write_day(day, views.rename_columns(NAMES), shown.rename_columns(NAMES))
        self._write_chart()
        template = Template(Path(__file__).with_name("templates").joinpath("experiment.toml").read_text())
        dates = {"first_cutoff": self.service.start, "start": self.service.date_of(self.start_day)}
        with atomically(self.project_file) as temporary:
            temporary.write_text(template.substitute(dates))
        return self.project_file

    def last_logged(self) -> date:
        return max(date.fromisoformat(file.stem) for file in (self.folder / "views").glob("*.parquet"))

    def forget_served_days(self) -> None:
        for day in range(self.start_day, self.service.days):
            for log in ("views", "impressions", "figures"):
                self._file(log, day).unlink(missing_ok=True)

    def play(self, day: int) -> None:
        """Show each of the day's visitors their published list. They view what they look at and like."""
        world, random, lists = self.world, self.service.random("live", day), self._published()
        viewers = pc.index_in(lists["user_id"], world.viewers.ids).to_numpy()
        comes = random.poisson(VISITS_A_DAY * world.viewers.activity) > 0
        lists, viewers = lists.filter(comes[viewers]), viewers[comes[viewers]]
        titles = pc.index_in(lists["item_id"], world.titles.ids).to_numpy()
        seconds = day * SECONDS_A_DAY + world.viewers.hour[viewers] * 3600 + 600
        shown = lists.rename_columns({"rank": "position"}).append_column("at", self.service.instants(seconds))
        shown = shown.append_column("device", pa.array(DEVICES).take(world.viewers.device[viewers]))
        followed = shown.filter(world.respond(viewers, titles, shown["position"].to_numpy(), day, random))
        unprompted, _ = next(islice(daily_logs(world, False), day, None))
        views = [log.select(VIEW_COLUMNS) for log in (unprompted.rename_columns(NAMES), followed)]
        self._write_day(day, pa.concat_tables(views, promote_options="default"), shown)

    def _write_chart(self) -> None:
        """Write the control's lists: for every viewer, the most viewed titles so far."""
        viewed = pq.read_table(self.folder / "views")["item_id"]
        counts = np.bincount(pc.index_in(viewed, self.world.titles.ids).to_numpy())
        chart = np.argsort(-counts, kind="stable")[:CHART_LENGTH]
        viewers, places = np.divmod(np.arange(self.service.users * len(chart)), len(chart))
        lists = {
            "user_id": self.world.viewers.ids.take(viewers),
            "item_id": self.world.titles.ids.take(chart[places]),
            "rank": places + 1,
        }
        pq.write_table(pa.table(lists), self.folder / "chart.parquet")

    def _published(self) -> pa.Table:
        """Read the lists as a consumer does: `latest`, its manifest, then the shards."""
        destination = Destination(load_project(self.project_file))
        manifest = destination.latest()
        assert manifest
        shards = [
            Path(destination.name, "sets", manifest.publication, shard.path) for shard in manifest.shards
        ]
        return pq.read_table(shards, columns=["user_id", "item_id", "rank"])

    def _write_day(self, day: int, views: pa.Table, shown: pa.Table) -> None:
        ids = self.world.viewers.ids
        starts = np.bincount(pc.index_in(views["user_id"], ids).to_numpy(), minlength=len(ids))
        figures = engagement(starts, self._patience, self.service.random("engagement", day))
        dated = {"user_id": ids, "date": pa.repeat(self.service.date_of(day), len(ids))}
        logs = {
            "figures": pa.table(dated | figures).filter(starts > 0),
            "impressions": shown.select(["user_id", "item_id", "at", "position"]),
            "views": views.select(VIEW_COLUMNS),  # last: it marks the day as logged
        }
        for log, rows in logs.items():
            with atomically(self._file(log, day)) as temporary:
                pq.write_table(rows, temporary)

    def _file(self, log: str, day: int) -> Path:
        return self.folder / log / f"{self.service.date_of(day)}.parquet"
