"""Propose where and when items may be listed, and where users are."""

import re

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.names import first_named, named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Surveyed

EVERYWHERE = "(?i)ww|world(wide)?|global|all|any|\\*"


def window(source: Keyed, section: str, answers: Answers) -> Keys:
    """Return `available_from` and `available_until`. In a table of rights, any start or end is one."""
    keys: Keys = {}
    for key, bound in (("available_from", "start"), ("available_until", "end")):
        found = named(source.others, key, *[bound] * (section == "rights"))
        # A Unix time that lies ahead passes for a number.
        timed = [one for one in found if one.times > 0.5 or (one.numbers > MOSTLY and one.earliest)]
        keys[key] = next((one.name for one in timed), None)
        unread = [one for one in found if one.is_text and not named([one], "released", "gone")]
        if unread and not keys[key] and not {f"{section}.{key}", f"{section}.time_format"} & {*answers}:
            column = unread[0]
            raise answers.ask(
                f"{column.name} in {source.table.name} seems to limit when items may be listed, but its values "
                f"are not read as times: {column.examples}.",
                {
                    "To give their strptime format": [
                        f"{section}.{key}={column.name}",
                        f"{section}.time_format=FORMAT",
                    ],
                    "If it is no rule": [f"{section}.{key}="],
                },
            )
    return keys


def region_columns(items: Keyed, users: Keyed | None) -> list[Column]:
    """Return the columns that say where rights hold. A title's country, or a wine's region, is its origin."""
    told = named(items.others, "rights_region")
    homes = {region for one in _homes(users) for region in _regions(one)}
    for one in (one for one in items.others if one.is_text and not named([one], "origin", "blocked_region")):
        regions = _regions(one)
        are_codes = all(
            re.fullmatch(f"[A-Z]{{2,3}}|EMEA|APAC|LATAM|{EVERYWHERE[4:].upper()}", code) for code in regions
        )
        if named([one], "region"):
            told += [one] * bool(are_codes or homes & regions)
        elif named([one], "place"):
            told += [one] * _varies_within_item(items, one)
        else:
            told += [one] * (len(homes & regions) >= max(2, len(regions) / 2))
    return list(dict.fromkeys(told))


def region_rule(
    items: Keyed | None, rights: Keyed | None, users: Keyed | None, answers: Answers
) -> dict[str, Keys]:
    """Return keys by section. Where no item is tied to a region, a user's would bind nothing."""
    found: dict[str, tuple[Surveyed, list[Column]]] = {}
    if items:
        _ask_about_blocks(items, answers)
        found["items"] = items.table, region_columns(items, users)
    if rights:
        found["rights"] = rights.table, named(rights.others, "rights_region", "region", "place")
    keys: dict[str, Keys] = {}
    for section, (table, columns) in found.items():
        key = f"{section}.region"
        for column in table.find(*answers.names(key)) if key in answers else columns[:1]:
            regions = _regions(column)
            marks = [value for value in column.common if re.fullmatch(EVERYWHERE, value)]
            keys[section] = {"region": column.name, "null_values": marks}
            home = max(_homes(users), key=lambda one: len(_regions(one) & regions), default=None)
            if home and _regions(home) & regions:
                keys["users"] = {"region": home.name}
            elif regions - {mark.upper() for mark in marks} and not {key, "users.region"} & {*answers}:
                theirs = f"{home.name} holds {home.examples}" if home else "no user's region is known"
                raise answers.ask(
                    f"{column.name} in {table.name} limits items to regions ({column.examples}), but {theirs}.",
                    {
                        "If a table of users has these regions": ["users.region=COLUMN"],
                        "To list only what is allowed everywhere": [f"{key}={column.name}"],
                        "To ignore regions": [f"{key}="],
                    },
                )
    return keys


def _homes(users: Keyed | None) -> list[Column]:
    return named(users.others, "place") if users else []


def _regions(column: Column) -> set[str]:
    parts = (part.strip(" []{}'\"") for value in column.common for part in re.split("[,;|]", value.upper()))
    return set(filter(None, parts))


def _varies_within_item(items: Keyed, column: Column) -> bool:
    """Whether the catalogue has a row for each item and place."""
    pairs = f"count(distinct row({items.key[0].sql}, {column.sql}))"
    sql = f"select count(distinct {items.key[0].sql}) / {pairs} from {items.table.relation}"
    return bool(items.table.value(sql) < MOSTLY)


def _ask_about_blocks(items: Keyed, answers: Answers) -> None:
    if (name := first_named(items.others, "blocked_region")) and "items.region" not in answers:
        raise answers.ask(
            f"{name} in {items.table.name} says where items are barred, but a project names where they are "
            "allowed. Export those regions in a column.",
            {"To name that column": ["items.region=COLUMN"], "To ignore regions": ["items.region="]},
        )
