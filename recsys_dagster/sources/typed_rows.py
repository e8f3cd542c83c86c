"""The query that gives each raw row its typed roles, and says what is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from recsys_dagster.sources.conversion import TIMES, Cell, convert
from recsys_dagster.sources.roles import Mapping, Role
from recsys_dagster.sources.shards import plain
from recsys_dagster.sources.tally import EMPTY_ROW, FUTURE, HEADING, LEFT_OUT, MALFORMED
from recsys_dagster.store import identifier, literal

ALWAYS_READABLE = ("label", "text", "list", "names", "verbatim")
# A zero that was read as Unix time, or a placeholder such as 0001-01-01.
TOO_OLD = "< timestamptz '1971-01-01 00:00:00+00'"


def empty_reason(role: Role) -> str:
    return f"empty {' or '.join(role.columns)}"


@dataclass(frozen=True)
class Finding:
    """Something that can be wrong with a row."""

    test: str
    reason: str
    shown: str = "null"
    """SQL for the value that a message may quote, or describe if it could be a person's."""
    advice: str = ""
    column: str = ""
    is_rule: bool = False
    remedy: str = ""

    @property
    def branch(self) -> str:
        found = f"struct_pack(reason := {literal(self.reason)}, value := left({self.shown}::text, 40))"
        return f"when {self.test} then {found}"


@dataclass(frozen=True)
class TypedRows:
    mapping: Mapping
    cells: dict[str, Cell]
    is_future: str
    """SQL: whether a log's row is dated after now."""

    @property
    def is_unusable(self) -> str:
        """SQL over the roles alone that holds for just the rows that have a fault."""
        tests = [f"{role.name} is null" for role in self._required]
        if self.mapping.time:
            tests += [f"{self.mapping.time} {TOO_OLD}", self.is_future]
        return " or ".join(tests)

    @property
    def faults(self) -> list[Finding]:
        """Why a row is set aside. The first that holds is its reason."""
        found = [
            Finding("not parsed", MALFORMED),
            Finding(" and ".join(cell.is_empty for cell in self.cells.values()), EMPTY_ROW),
            Finding(self._is_heading, HEADING),
        ]
        if self._is_filtered:
            found += [
                replace(doubt, test=f"left_out and {doubt.test}") for doubt in self._doubts(self._terms)
            ]
            found.append(Finding("left_out", LEFT_OUT))
        for role in self._required:
            found += self._faults_of(role)
        return found

    @property
    def doubts(self) -> list[Finding]:
        """Unreadable values that a row can do without. Vectors are counted apart."""
        return self._doubts([*self.mapping.roles, *([] if self._is_filtered else self._terms)])

    @property
    def sql(self) -> str:
        roles, doubts = self.mapping.roles_and_terms, self.doubts
        values = [self._value(role) for role in roles]
        values[0] = f"if({self._is_heading}, null, {values[0]})"
        named = ", ".join(
            f"{value} as {identifier(role.name)}" for value, role in zip(values, roles, strict=True)
        )
        unreadable = ", ".join(f"if({doubt.test}, {literal(doubt.column)}, null)" for doubt in doubts)
        doubted = ", ".join(f"case {doubt.branch} end" for doubt in doubts)
        forgotten = "coalesce(is_forgotten(user_id), false)" if roles[0].name == "user_id" else "false"
        return f"""
            select
                *,
                {forgotten} as forgotten,
                case {" ".join(fault.branch for fault in self.faults)} end as fault,
                [{unreadable}]::varchar[] as unreadable,
                list_filter([{doubted}]::struct(reason text, value text)[], lambda x: x is not null) as doubts
            from (
                select
                    *,
                    {self._meets_condition} as meets_condition,
                    {"not meets_condition" if self._is_filtered else "false"} as left_out
                from (select *, {named} from raw))"""

    @property
    def _terms(self) -> list[Role]:
        return self.mapping.condition.terms if self.mapping.condition else []

    @property
    def _is_filtered(self) -> bool:
        """A log leaves out the rows that fail its condition. A catalogue keeps them, as excluded."""
        return bool(self.mapping.condition and self.mapping.time)

    @property
    def _meets_condition(self) -> str:
        if not self.mapping.condition:
            return "true"
        is_readable = [f"not ({doubt.test})" for doubt in self._doubts(self._terms)]
        return " and ".join([f"coalesce({self.mapping.condition.sql}, false)", *is_readable])

    def _cell(self, role: Role, column: str) -> Cell:
        return replace(self.cells[column], marks=(*self.cells[column].marks, *role.marks))

    def _faults_of(self, role: Role) -> Iterator[Finding]:
        columns, lacks = " or ".join(role.columns), f"{role.name} is null"
        cells = [self._cell(role, column) for column in role.columns]
        first, shown = cells[0], cells[0].sql if role.kind in TIMES else "null"
        empty = " or ".join(cell.is_empty for cell in cells)
        yield Finding(f"{lacks} and ({empty})", empty_reason(role), f"if({first.is_mark}, {first.sql}, null)")
        if role.kind == "id":
            listed = " or ".join(cell.holds_list for cell in cells)
            remedy = "A list or a nested value is not an ID. Export one row for each of its IDs."
            yield Finding(f"{lacks} and ({listed})", f"a list in {columns}", remedy=remedy)
        elif first.rounded != "false":
            remedy = "A spreadsheet has rounded these Unix times. Export them again, with every digit."
            test = f"{lacks} and is_rounded({first.text})"
            yield Finding(test, f"rounded {columns}", shown, remedy=remedy)
        yield Finding(lacks, f"unreadable {columns}", shown, self._advice(role))
        if role.kind == "time":
            yield Finding(f"{role.name} {TOO_OLD}", f"{columns} before 1971", shown)
            yield Finding(self.is_future, FUTURE, shown)

    def _doubts(self, roles: list[Role]) -> list[Finding]:
        return [
            Finding(
                f"{identifier(role.name)}{f'[{place}]' * role.is_list} is null "
                f"and not {self._cell(role, column).is_empty}",
                f"unreadable {column}",
                "null" if self.mapping.asset == "users" else self.cells[column].sql,
                self._advice(role),
                column,
                role.need == "rule",
            )
            for role in roles
            if role.need != "required" and role.kind not in (*ALWAYS_READABLE, "vector")
            if role.kind != "id" or role.need == "rule"  # any other repeats the key
            for place, column in enumerate(role.columns, 1)
        ]

    @property
    def _required(self) -> list[Role]:
        return [role for role in self.mapping.roles if role.need == "required" and role.columns]

    @property
    def _is_heading(self) -> str:
        """Joining files leaves their headers among the rows, and a spreadsheet ends with its total."""
        cells = list(self.cells.items())[:2]
        if not cells[0][1].in_text_file:
            return "false"
        names = [
            f"lower(replace(trim({cell.sql}, chr(65279)), ' ', '_')) = {literal(plain(name))}"
            for name, cell in cells
        ]
        is_total = f"is_last and lower({cells[0][1].sql}) in ('total', 'grand total', '合計')"
        return f"(({' and '.join(names)}) or ({is_total}))"

    def _value(self, role: Role) -> str:
        values = [convert(self._cell(role, column), role.kind) for column in role.columns]
        if role.is_list:
            return f"[{', '.join(values)}]::{role.type}"
        if len(values) > 1:
            return " || '|' || ".join(f"key_part({value})" for value in values)
        return values[0] if values else f"null::{role.type}"

    def _advice(self, role: Role) -> str:
        if role.kind in TIMES:
            key, given = f"{self.mapping.heading} time_format", self.mapping.section.time_format
            example = 'strptime codes, such as "%d-%b-%y %H:%M" for 31-Dec-24 09:05'
            if given:
                return f"{key} ({given}) does not read them. It takes {example}."
            return f"If these are times, set {key}."
        if role.kind == "id" and role.need == "rule":
            return "It must be one ID, with every digit, and not a list."
        return {
            "id": "A spreadsheet or a float has rounded such IDs, or a quote is not closed.",
            "regions": f"If such a mark means everywhere, add it to {self.mapping.heading} null_values.",
            "flag": "A flag is true, yes or 1, or false, no, 0 or empty.",
            "age": "An age is years, a band or a usual rating code. Add other codes to [items] age_codes.",
            "amount": f"{self.mapping.heading} {role.key} takes it as a number.",
            "measure": f"{self.mapping.heading} {role.key} takes a number, such as 4.5, or a percentage.",
        }.get(role.kind, "")
