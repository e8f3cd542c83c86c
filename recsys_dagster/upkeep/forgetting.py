"""Remove people from the store and from what was published from it."""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import duckdb
import yaml

from recsys_dagster.content.encoder import forget_texts
from recsys_dagster.content.vector_cache import VectorCache
from recsys_dagster.errors import UserError
from recsys_dagster.llm import replies
from recsys_dagster.project import Project
from recsys_dagster.store import Store, connect
from recsys_dagster.store.activity import alone
from recsys_dagster.store.forgotten import mark_forgotten, unmarked
from recsys_dagster.store.table import attach
from recsys_dagster.upkeep.erase import erase_people
from recsys_dagster.upkeep.erase_in_pages import remove_from_pages
from recsys_dagster.upkeep.erase_text import erase_in_history, search_strays
from recsys_dagster.upkeep.forgetting_sets import forget_in_sets
from recsys_dagster.upkeep.mentions import Mentions
from recsys_dagster.upkeep.receipt import Receipt


def forget(
    project: Project,
    store: Store,
    *user_ids: str,
    dry_run: bool = False,
    also: Sequence[str] = (),
    sets_deleted: bool = False,
    versions_deleted: bool = False,
) -> Receipt:
    """Remove people from all that was written, going on past failures. Running it again finishes it.

    The keywords are the options of `recsys forget`.
    """
    if not any(any(folder.glob("*/*")) for folder in (store.records, store.derived)):
        raise UserError(f"There is no store in {store.home}, so nobody was forgotten. Check RECSYS_HOME.")
    receipt = Receipt(Mentions(user_ids), dry_run)
    with ExitStack() as locks:
        if not dry_run:
            locks.enter_context(alone(store))
            locks.enter_context(store.lock("sources"))
            locks.enter_context(store.lock("publication"))
        new = unmarked(store, receipt.people.ids)
        if not dry_run:
            with receipt.attempt(store.records / "forgotten", "Until then, a run would bring them back."):
                mark_forgotten(store, *new)
        forget_in_sets(project, store, receipt, also, sets_deleted, versions_deleted)
        _forget_in_store(project, store, receipt)
        _account_for_strangers(store, receipt)
        if not dry_run:
            with receipt.attempt(store.records / "receipts", "The receipt was not kept."):
                receipt.keep(store)
    return receipt


def _forget_in_store(project: Project, store: Store, receipt: Receipt) -> None:
    if not receipt.dry_run:
        with receipt.attempt(drafts := store.home / "drafts", "Delete it."):
            if drafts.exists():  # a killed read of the sources
                shutil.rmtree(drafts)
        with receipt.attempt(store.records / replies.KIND):
            replies.seal_journals(store)
    spared = [store.path("users")]  # while their vectors are left, the next attempt needs their profiles
    with receipt.attempt(store.path("users"), "Delete it, and derived/vector_cache."):
        _forget_vectors(project, store, receipt)
        spared.clear()
    erase_people(project, store, receipt, spared)
    remove_from_pages(store, receipt)
    erase_in_history(store, receipt)
    search_strays(store, receipt)
    with receipt.attempt(store.home / "dagster" / "dagster.yaml"):
        _tell_of_outside_history(store, receipt)


def _forget_vectors(project: Project, store: Store, receipt: Receipt) -> None:
    """The cache goes by text, so it takes every version of their profiles to find their vectors."""
    caches = VectorCache.every(store)
    if not caches:
        return
    if (profiles := _profiles(project, store, receipt.people)) is None:
        if project.users and (project.users.profile or project.users.generate):
            for file in (file for cache in caches for file in sorted(cache.folder.glob("*.arrow"))):
                receipt.delete(file, "a cache that cannot be searched without the table of users")
    elif profiles:
        if not receipt.dry_run:
            forget_texts(store, profiles)
        receipt.add("removed", caches[0].folder.parent, "any vectors of their profiles")


def _profiles(project: Project, store: Store, people: Mentions) -> list[str] | None:
    """Return the texts as they were embedded, or None if the table of users is missing or damaged."""
    theirs = f"select distinct trim(profile) from users where {people.condition} and profile is not null"
    try:
        with connect(project) as db:
            attach(db, store, "users")
            return [text for (text,) in db.execute(theirs).fetchall()]
    except UserError, duckdb.Error, ValueError:
        return None


def _tell_of_outside_history(store: Store, receipt: Receipt) -> None:
    """Dagster can be told to keep its history elsewhere, and the notes of every run go there."""
    own, places = store.home / "dagster", []
    if (other := os.environ.get("DAGSTER_HOME")) and Path(other).expanduser().resolve() != own.resolve():
        places.append(other)
    if (settings := own / "dagster.yaml").exists():
        keys = {"storage", "run_storage", "event_log_storage", "schedule_storage", "compute_logs"}
        if keys & set(yaml.safe_load(settings.read_bytes()) or ()):
            places.append(f"The storage named in {settings}")
    for place in places:
        if receipt.people.met:
            receipt.add("left", place, "Notes quoted their ID. Delete the runs that Dagster keeps there.")
        else:
            receipt.add("note", place, "Dagster's history there was not searched.")


def _account_for_strangers(store: Store, receipt: Receipt) -> None:
    ids, absent = receipt.people.ids, set(receipt.people.ids) - receipt.found - receipt.people.met
    for number, user in enumerate(ids, 1):
        who = f"User {number} of {len(ids)}" if len(ids) > 1 else "The user"
        if user in absent:  # as is ordinary for someone who never viewed anything
            receipt.add(
                "note", store.home, f"{who} is in no stored file. IDs are exact text: `007` is not `7`."
            )
