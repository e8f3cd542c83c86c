"""Take people out of the pages that show them as a sample, or quote their ID in a note.

It edits the HTML, since a page outlives the tables that it was drawn from. All text in a page is
escaped, so every `<` starts a tag, and the first closing tag is a person's block's own.
"""

import html
import re
from pathlib import Path

from markupsafe import escape

from recsys_dagster.store import Store
from recsys_dagster.store.files import atomically
from recsys_dagster.upkeep.erase import DAMAGED
from recsys_dagster.upkeep.receipt import Receipt

BLOCK_OR_TEXT = re.compile(
    r'<article class="person" data-user="([^"]*)">.*?</article>|(?<=>)[^<]+', re.DOTALL
)


def remove_from_pages(store: Store, receipt: Receipt) -> None:
    """Cut each person's ID, history and list from every page."""
    for page in sorted(store.reports.rglob("*.html")):
        with receipt.attempt(page, "Delete it: a run draws it again."):
            _remove_from_page(page, receipt)


def _remove_from_page(page: Path, receipt: Receipt) -> None:
    shown_as = {str(escape(user)): user for user in receipt.people.ids}

    def without_them(part: re.Match[str]) -> str:
        if part[1] in shown_as:
            receipt.found.add(shown_as[part[1]])
            return ""
        if part[1] is not None:
            return part[0]
        text = html.unescape(part[0])
        cleaned = receipt.people.cut(text)
        return part[0] if cleaned == text else str(escape(cleaned))

    before = page.read_bytes().decode(errors="surrogateescape")  # as bytes, so that line ends stay
    after = BLOCK_OR_TEXT.sub(without_them, before)
    is_whole = after.rstrip().endswith("</html>") and after.count("<article") == after.count("</article>")
    if not is_whole:
        receipt.delete(page, DAMAGED)
    elif after != before:
        if not receipt.dry_run:
            with atomically(page) as temporary:
                temporary.write_bytes(after.encode(errors="surrogateescape"))
        receipt.add("removed", page, "their sample, or their ID in notes")
