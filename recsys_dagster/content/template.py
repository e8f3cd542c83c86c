"""The layout of a card.

A template is lines of text with `{column}` in them. A line whose columns are all empty is left out.
"""

import re

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.project import Project
from recsys_dagster.store import literal

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
GENERATED = ("description", "tags", "themes", "mood")


def card_template(project: Project) -> str:
    """Return the project's own template, or else the default one."""
    if not project.embedding.template:
        return _default_template(project)
    file = project.folder / project.embedding.template
    try:
        return file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{project.file}: cannot read [embedding] template: {error}") from None


def template_version(project: Project) -> str:
    return digest(card_template(project))[:12]


def card_sql(project: Project, generated: bool = False) -> str:
    """Return the SQL that writes a card from the catalog's `title` and `fields`.

    With `generated`, it also reads the `generated_*` columns of an enrichment.
    """
    columns = _columns(project)
    columns |= {f"generated {name}": f"generated_{name}" if generated else "null::text" for name in GENERATED}
    template = card_template(project)
    used = set(PLACEHOLDER.findall(template))
    where = f"[embedding] template {project.embedding.template}"
    if not used:
        raise UserError(f"{where} names no column, so all cards would be equal. Write `title: {{title}}`.")
    for name in sorted(used - set(columns)):
        raise UserError(
            f"{where} has {{{name}}}, which is not in [items] title or card. {suggestion(name, columns)}"
        )
    lines = [_line_sql(line.strip(), columns) for line in template.splitlines() if line.strip()]
    return f"concat_ws(chr(10), {', '.join(lines)})"


def content_columns(project: Project) -> list[str]:
    """Return the card's columns that say what an item is about: not its title, people or numbers."""
    items = project.items
    assert items is not None
    others = {items.title, *items.people, items.released, items.duration}
    return [name for name in items.card if name not in others]


def _default_template(project: Project) -> str:
    """A model reads only a card's first tokens, so content comes before names and numbers."""
    items = project.items
    assert items is not None
    content = content_columns(project)
    people = [name for name in items.card if name in items.people]
    numbers = [name for name in items.card if name not in (*content, *people, items.title)]
    names = [*content, *(f"generated {name}" for name in GENERATED), *people, *numbers]
    lines = [f"{name.replace('_', ' ')}: {{{name}}}" for name in dict.fromkeys(names)]
    return "\n".join([f"title: {{{items.title}}}", *lines] if items.title else lines)


def _columns(project: Project) -> dict[str, str]:
    items = project.items
    assert items is not None
    titles = dict.fromkeys(["title", items.title], "title") if items.title else {}
    # A list gives the same card whether it came as a list or as text split on |.
    fields = {
        name: rf"regexp_replace(fields[{place}], '\s*\|\s*', ', ', 'g')"
        for place, name in enumerate(items.card, start=1)
    }
    return titles | fields


def _line_sql(line: str, columns: dict[str, str]) -> str:
    pieces = PLACEHOLDER.split(line)  # text, column, text, ...
    if len(pieces) == 1:
        return literal(line)
    # A value stays on its line, so that it cannot pass for another field.
    values = [rf"nullif(trim(regexp_replace({columns[name]}, '\s+', ' ', 'g')), '')" for name in pieces[1::2]]
    pieces[0::2], pieces[1::2] = [literal(text) for text in pieces[0::2]], values
    return f"case when coalesce({', '.join(values)}) is not null then concat({', '.join(pieces)}) end"
