"""Take a person out of the pages that show them as a sample."""

import re

from markupsafe import escape

from recsys_dagster.report.rendering import write_text
from recsys_dagster.store import Store


def remove_from_pages(store: Store, user_id: str) -> int:
    """Cut the person's ID, history and list from every page, and return how many pages held them.

    It edits the HTML, since a page outlives the tables that it was drawn from. All text inside
    the block is escaped, so the first closing tag is the block's own.
    """
    opening = f'<article class="person" data-user="{escape(user_id)}">'
    block = re.compile(f"{re.escape(opening)}.*?</article>", re.DOTALL)
    changed = 0
    for page in store.reports.glob("*/index.html"):
        html, found = block.subn("", page.read_bytes().decode())  # as bytes, so that line ends stay
        if found:
            write_text(page, html)
            changed += 1
    return changed
