import csv
from collections import defaultdict

import pyarrow as pa

from recsys_dagster.store.records import append_record, record_files
from tests.live_service import DAY, PERSON, TODAY, command, published, reconfigured


def email(workspace, *options):
    file = workspace.project.folder / "mail.csv"
    result = command(workspace, "email", "--to", file, *options)
    assert result.exit_code == 0, result.output
    with file.open(encoding="utf-8") as rows:
        return list(csv.DictReader(rows))


def titles_of(rows):
    titles = defaultdict(list)
    for row in rows:
        titles[row["user_id"]].append(row["series"])
    return titles


def test_what_was_lately_sent_is_left_out_and_lists_stay_full(live):
    first = titles_of(email(live, "--size", 15, "--dry-run"))
    assert all(
        first[user][:5] == [title for title, _ in titles] for user, titles in published(live).items() if user
    )
    assert not record_files(live.store, "sent")
    sent = [
        {"user_id": user, "series": title, "sent_on": TODAY - 7 * DAY}
        for user in first
        for title in first[user]
    ]
    append_record(live.store, "sent", pa.Table.from_pylist(sent))

    assert titles_of(email(live, "--size", 15, "--unsent-days", 6, "--dry-run")) == first
    second = titles_of(email(live, "--unsent-days", 7))
    assert not any(set(first[user]) & set(second[user]) for user in first)
    assert sum(len(titles) == 5 for titles in second.values()) > len(first) / 2
    assert titles_of(email(live, "--unsent-days", 7)) == second and len(record_files(live.store, "sent")) == 3


def test_those_who_opted_in_get_one_row_each(live):
    profiles = live.project.folder / "profiles.csv"
    header, *people = profiles.read_text().splitlines()
    answers = [
        "yes" if PERSON in person else ["no", "", "perhaps"][place % 3] for place, person in enumerate(people)
    ]
    profiles.write_text(
        "\n".join([f"{header},wants_mail", *map(",".join, zip(people, answers, strict=True))])
    )
    wanted = [title for title, _ in published(live)[PERSON]]
    live = reconfigured(live, publish={"blocked": [wanted[0]]})
    [row] = email(live, "--opted-in", "wants_mail", "--one-row-per-user", "--size", 2)
    assert (row["user_id"], row["series_1"], row["series_2"]) == (
        PERSON,
        *wanted[1:3],
    ) and "series_3" not in row
    misspelt = command(live, "email", "--to", live.project.folder / "other.csv", "--opted-in", "want_mail")
    assert misspelt.exit_code == 1 and "Did you mean 'wants_mail'" in misspelt.output
