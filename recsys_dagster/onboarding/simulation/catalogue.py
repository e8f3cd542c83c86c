"""The simulated catalogue as the warehouse holds it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.onboarding.simulation.service import NEVER, OFFERS, SECONDS_A_DAY, numbered
from recsys_dagster.onboarding.simulation.titles import NICHES
from recsys_dagster.onboarding.simulation.vocabulary import GENRES, VOCABULARIES
from recsys_dagster.onboarding.simulation.world import World

CAST_SIZE = 3


def descriptions(world: World) -> pa.Table:
    """Return one row per title, with the columns that do not depend on the offer."""
    service, titles = world.service, world.titles
    random, count, words = service.random("catalogue"), service.titles, VOCABULARIES[service.language]

    def pick(choices: list[str]) -> np.ndarray:
        return random.choice(choices, count)

    def blank(share: float) -> pa.Array:
        return pa.array(random.random(count) < share)

    def lists(values: pa.Array, missing: pa.Array | None = None) -> pa.Array:
        offsets = np.linspace(0, len(values), count + 1).round().astype(np.int32)
        return pa.ListArray.from_arrays(offsets, values, mask=missing)

    def people(role: int, numbers: np.ndarray) -> pa.Array:
        return lists(numbered(words.roles[role], numbers.ravel(), 4))

    def vectors(centres: np.ndarray, missing_share: float) -> pa.Array:
        noisy = centres + random.normal(scale=0.2, size=centres.shape)
        return lists(pa.array(noisy.round(3).ravel()), blank(missing_share))

    themes = np.array(words.themes)[titles.theme]
    keywords = random.permuted(themes[:, 1:], axis=1)[:, :2]
    parts = zip(themes[:, 0], *keywords.T, pick(words.moods), pick(words.places), range(count), strict=True)
    blanks = [
        dict(zip(("theme", "first", "second", "mood", "place", "number"), p, strict=True)) for p in parts
    ]
    year_of_release = (np.datetime64(service.start) + titles.released.astype("m8[D]")).astype("M8[Y]").astype(
        int
    ) + 1970
    troupe = random.integers(max(count // GENRES, 1), size=(count, 1)) + np.arange(CAST_SIZE)
    columns = {
        "series_id": titles.ids,
        f"series_title_{service.language}": [words.title.format(**each).title() for each in blanks],
        "media_type": pick(["movie", "series"]),
        "genre": np.array(words.genres)[titles.genre],
        "sub_genre": themes[:, 0],
        "description": pc.if_else(blank(0.08), None, [words.description.format(**each) for each in blanks]),
        "sentence": pc.if_else(blank(0.9), None, words.advertisement),
        "sockets_tag": lists(pa.array([each["place"] for each in blanks])),
        "keywords": lists(pa.array(keywords.ravel())),
        "casts": people(0, troupe * GENRES + titles.genre[:, None]),
        "film_directors": people(1, titles.director),
        "producers": people(2, random.integers(count // 10 + 1, size=count)),
        "writers": people(3, random.integers(count // 2 + 1, size=count)),
        "premiere_year": year_of_release - random.geometric(0.15, count) + 1,
        "video_duration": 60 * random.integers(20, 160, count),
        "countries_of_origin": lists(pa.array(pick(words.countries))),
        "age_rating": pa.array(titles.min_age, mask=~titles.rating_is_known),
        "avg_mood_tag": vectors(np.eye(GENRES)[titles.genre], 0.05),
        "avg_fingerprint": vectors(random.normal(scale=0.3, size=(NICHES, 12))[titles.niche], 0.15),
    }
    return pa.table(columns)


def dump(world: World, described: pa.Table, day: int) -> pa.Table:
    """Return one row per title and offer, as known at the end of `day`."""
    service, rights = world.service, world.rights
    edited_on = service.random("edits").integers(20 * service.days, size=service.titles)
    edit = pa.array(np.where(edited_on <= day, VOCABULARIES[service.language].edit, ""))
    text = pc.binary_join_element_wise(described["description"], edit, "")
    described = described.set_column(described.column_names.index("description"), "description", text)

    listed = rights.in_catalogue(day)
    titles, offers = np.nonzero(listed)
    starts, ends = rights.starts[listed], rights.ends(day)[listed]
    columns = {
        "service_type": pa.array(OFFERS).take(offers),
        "publish_start_at": service.instants(starts * SECONDS_A_DAY, missing=starts < -800),
        "publish_end_at": service.instants(ends * SECONDS_A_DAY, missing=ends >= NEVER),
        "is_blacklist": rights.blacklisted[listed] <= day,
        "is_coming_soon": starts > day,
    }
    return pa.table(
        {**dict(zip(described.column_names, described.take(titles).columns, strict=True)), **columns}
    )
