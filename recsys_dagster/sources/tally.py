"""The count of a source's rows: read, used, and set aside by reason."""

from collections import Counter
from dataclasses import dataclass, field

from recsys_dagster.errors import UserError
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.roles import Mapping

MALFORMED = "malformed row"
STRAY_QUOTE = "stray quote"
ABOVE_HEADER = "above the header"
LEFT_OUT = "left out by where"
EMPTY_ROW = "empty row"
HEADING = "repeated header or total"
FUTURE = "dated after now"
FORGOTTEN = "forgotten user"
HARMLESS = (EMPTY_ROW, HEADING, FUTURE, FORGOTTEN, LEFT_OUT)
EXAMPLES = 3
ALWAYS_TOLERATED = 3


@dataclass
class Tally:
    files: int = 0
    read: int = 0
    set_aside: Counter[str] = field(default_factory=Counter)
    doubts: Counter[str] = field(default_factory=Counter)
    """Unreadable values in rows that are used."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    advice: dict[str, str] = field(default_factory=dict)
    """For a reason that a setting can cure, the sentence that names the setting."""
    remedies: dict[str, str] = field(default_factory=dict)
    """What to do about a reason that stops the run, where going on without the rows would be wrong."""
    first_file: dict[str, int] = field(default_factory=dict)
    """The number of the first file that has each reason."""
    rules: set[str] = field(default_factory=set)
    """The doubts that keep items from users."""

    @property
    def used(self) -> int:
        return self.read - self.set_aside.total()

    @property
    def wanted(self) -> int:
        return self.read - self.set_aside[LEFT_OUT]

    def is_too_bad(self, mapping: Mapping) -> bool:
        bad = sum(count for reason, count in self.set_aside.items() if reason not in HARMLESS)
        return bad > max(ALWAYS_TOLERATED, mapping.section.max_bad_share * self.wanted)

    def room_for(self, reason: str) -> int:
        """Return how many more examples of a reason are wanted."""
        return EXAMPLES - len(self.examples.setdefault(reason, []))

    def describe(self, reason: str) -> str:
        count = self.set_aside[reason] or self.doubts[reason]
        places = f" ({'; '.join(self.examples[reason])})" if self.examples.get(reason) else ""
        return f"{count:,} {'row' if count == 1 else 'rows'}: {reason}{places}."

    def refuse_if_too_bad(self, mapping: Mapping) -> None:
        where = f"{mapping.heading} {mapping.section.path}"
        bad = [reason for reason, _ in self.set_aside.most_common() if reason not in HARMLESS]
        count = sum(self.set_aside[reason] for reason in bad)
        if not self.read and mapping.is_archived and not mapping.time:
            return  # its archive tells whether it may be empty
        if not self.read:
            raise UserError(f"{where} is empty: it has no rows.")
        remedy = self.remedies.get(bad[0], "") if bad else ""
        if not self.used and not self.set_aside[FORGOTTEN]:
            causes = self._explain(bad or list(self.set_aside))
            raise UserError(f"{where} has no usable rows. {causes} {remedy}".strip())
        if self.is_too_bad(mapping):
            if not remedy and count <= self.wanted / 2:
                remedy = f"To go on without them, raise {mapping.heading} max_bad_share."
            raise UserError(
                f"{where}: {count:,} of {self.wanted:,} rows are bad. {self._explain(bad)} {remedy}".strip()
            )
        for reason in sorted(self.rules):
            if self.doubts[reason] > max(
                ALWAYS_TOLERATED, max(0.5, mapping.section.max_bad_share) * self.used
            ):
                raise UserError(f"{where}: most values of a rule cannot be read. {self._explain([reason])}")

    def record(self, result: SourceRead) -> None:
        """Put the counts where the summary, the UI and `recsys check` show them."""
        result.figures |= {"files": self.files, "rows_read": self.read, "rows_used": self.used}
        result.figures["rows_set_aside"] = self.set_aside.total()
        result.figures |= {
            f"set aside: {reason}": count for reason, count in self.set_aside.items()
        } | self.doubts
        bad = sum(count for reason, count in self.set_aside.items() if reason not in HARMLESS)
        complaint = f"{bad:,} of {self.read:,} rows were set aside; the notes say where."
        result.problems["rows_readable"] = complaint if bad else None
        for reason in sorted(self.set_aside):
            result.notes.append(f"Set aside {self._explain([reason])}")
        for reason in sorted(self.doubts):
            outcome = "Kept on the safe side" if reason in self.rules else "Taken as missing"
            result.notes.append(f"{outcome} in {self._explain([reason])}")

    def _explain(self, reasons: list[str]) -> str:
        return " ".join(
            f"{self.describe(reason)} {self.advice.get(reason, '')}".strip() for reason in reasons[:3]
        )
