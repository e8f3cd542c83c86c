"""What all sections of the project file share."""

from difflib import get_close_matches
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

# One column, or a list of them.
Columns = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


def _known_zone(name: str) -> str:
    if name not in (zones := available_timezones() - {"localtime", "Factory"}):
        nearest = get_close_matches(name, zones, n=1) or ["Asia/Tokyo"]
        raise ValueError(f"{name!r} is not an IANA time zone such as {nearest[0]!r}")
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]


class Section(BaseModel):
    """A table of the project file. The docstring under each key documents it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
