"""What all sections of the project file share."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

# One column, or a list of them.
Columns = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Section(BaseModel):
    """A table of the project file. The docstring under each key documents it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
