"""Write a TV service as its back office would export it: four CSV files and their project file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from recsys_dagster.onboarding.simulation.activity import daily_logs
from recsys_dagster.onboarding.simulation.catalogue import descriptions
from recsys_dagster.onboarding.simulation.export import write_project
from recsys_dagster.onboarding.simulation.service import NEVER, SECONDS_A_DAY, Service
from recsys_dagster.onboarding.simulation.tv_world import REGIONS, TvWorld
from recsys_dagster.onboarding.simulation.vocabulary import GENRES, VOCABULARIES
from recsys_dagster.progress import track

EPISODE_SECONDS, MOST_IN_A_SITTING = 45 * 60, 3
VIEWS_A_CHOICE = 1.05  # more episodes than one, less the choices that are not licensed
TRAILER_SHARE, TEST_ACCOUNT_SHARE, UNKNOWN_SHARE = 0.03, 0.01, 0.03


def write_tv(service: Service, folder: Path) -> Path:
    """Write the views, the catalogue, the rights and the profiles. Return the project file."""
    world = TvWorld(replace(service, views=round(service.views / VIEWS_A_CHOICE)))
    folder.mkdir(parents=True, exist_ok=True)
    csv.write_csv(_catalogue(world), folder / "catalogue.csv")
    csv.write_csv(_rights(world), folder / "rights.csv")
    csv.write_csv(_profiles(world), folder / "profiles.csv")
    csv.write_csv(_views(world), folder / "views.csv")
    return write_project(service, folder, "tv")


def _catalogue(world: TvWorld) -> pa.Table:
    """Return one row per episode or film. A film has no show, season or episode."""
    service, episodes = world.service, world.episodes
    random, title = service.random("tv catalogue"), episodes.title
    described, is_film = descriptions(world).take(title), world.is_film[title]
    second_genre = (world.titles.genre + random.integers(1, GENRES, service.titles)) % GENRES
    has_one_genre = random.random(service.titles) < 0.4
    second_name = pa.array(np.array(VOCABULARIES[service.language].genres)[second_genre], mask=has_one_genre)
    show_ids = pc.binary_join_element_wise("s", described["series_id"], "")
    columns = {
        "item_id": episodes.ids,
        "show_id": pc.if_else(is_film, None, show_ids),
        "season_number": pa.array(episodes.season, mask=is_film),
        "episode_number": pa.array(episodes.number, mask=is_film),
        "title": described[f"series_title_{service.language}"],
        "type": np.where(is_film, "film", "episode"),
        "genres": pc.binary_join_element_wise(
            described["genre"], second_name.take(title), ", ", null_handling="skip"
        ),
        "description": described["description"],
        "cast": pc.binary_join(described["casts"], ", "),
        "release_year": described["premiere_year"],
        "maturity_rating": pa.array(world.rating[title], mask=~world.titles.rating_is_known[title]),
        "is_active": episodes.is_active,
    }
    return pa.table(columns).sort_by("item_id")


def _rights(world: TvWorld) -> pa.Table:
    """Return one row per item and region, or one without a region for an item licensed everywhere."""
    licences = world.licences
    has_row = licences.starts < NEVER
    has_row[licences.everywhere, 1:] = False
    items, regions = np.nonzero(has_row[world.episodes.title])
    titles = world.episodes.title[items]
    starts, ends = licences.starts[titles, regions], licences.ends[titles, regions]
    first_day = np.datetime64(world.service.start)
    columns = {
        "item_id": world.episodes.ids.take(items),
        "region": pa.array(np.array(list(REGIONS))[regions], mask=licences.everywhere[titles]),
        "available_from": pa.array(first_day + starts),
        "available_until": pa.array(first_day + ends, mask=ends >= NEVER),
    }
    return pa.table(columns).sort_by("item_id")


def _profiles(world: TvWorld) -> pa.Table:
    """Return what the service knows: some values are blank, and a few viewers have no row."""
    no_region, no_rating, no_row = world.service.random("tv profiles").random((3, world.service.users))
    columns = {
        "profile_id": world.viewers.ids,
        "region": pa.array(np.array(list(REGIONS))[world.region], mask=no_region < UNKNOWN_SHARE),
        "max_rating": pa.array(world.highest_rating, mask=no_rating < UNKNOWN_SHARE),
    }
    return pa.table(columns).filter(no_row >= UNKNOWN_SHARE)


def _views(world: TvWorld) -> pa.Table:
    """Return one row per play. A viewer goes through a show in order, and starts again after its end."""
    service, episodes = world.service, world.episodes
    plays = _plays(world)
    viewers, titles, is_trailer = (plays[name].to_numpy() for name in ("viewer", "title", "is_trailer"))
    history = np.where(is_trailer, -1, viewers.astype(np.int64) * service.titles + titles)
    order = np.argsort(history, kind="stable")
    played_before = np.empty(len(order), int)
    played_before[order] = np.arange(len(order)) - np.searchsorted(history[order], history[order])
    places = np.where(is_trailer, 0, played_before % episodes.of_each_title[titles])
    items = episodes.first_of_title[titles] + places
    is_test_account = service.random("test accounts").random(service.users) < TEST_ACCOUNT_SHARE
    is_test_account[np.argmax(world.viewers.activity)] = True  # one of them plays all day
    columns = {
        "profile_id": world.viewers.ids.take(viewers),
        "item_id": episodes.ids.take(items),
        "viewed_at": service.instants(plays["second"].to_numpy()).cast(pa.timestamp("s", "UTC")),
        "device": plays["device"],
        "play_type": np.where(is_trailer, "trailer", "full"),
        "is_test_account": is_test_account[viewers],
    }
    return pa.table(columns).filter(episodes.is_active[items])


def _plays(world: TvWorld) -> pa.Table:
    """Turn each title that is chosen into a trailer, a film or a few episodes, in order of time."""
    service, random = world.service, world.service.random("sittings")
    chosen = pa.concat_tables(
        views for views, _ in track(daily_logs(world, False), "simulating", service.days)
    )
    viewers = pc.index_in(chosen["profile_id"], world.viewers.ids).to_numpy()
    titles = pc.index_in(chosen["series_id"], world.titles.ids).to_numpy()
    midnight = service.instants(np.zeros(1)).to_numpy()
    starts = (chosen["at"].to_numpy() - midnight) // np.timedelta64(1, "s")
    is_trailer = random.random(len(chosen)) < TRAILER_SHARE
    lengths = random.integers(1, MOST_IN_A_SITTING + 1, len(chosen))
    sitting = np.repeat(np.arange(len(chosen)), np.where(is_trailer | world.is_film[titles], 1, lengths))
    seconds = starts[sitting] + EPISODE_SECONDS * (
        np.arange(len(sitting)) - np.searchsorted(sitting, sitting)
    )
    columns = {"viewer": viewers, "title": titles, "is_trailer": is_trailer, "device": chosen["device"]}
    plays = pa.table(columns).take(sitting).append_column("second", pa.array(seconds))
    # A licence can end at midnight, so a sitting does too.
    return plays.filter(seconds // SECONDS_A_DAY == starts[sitting] // SECONDS_A_DAY).sort_by("second")
