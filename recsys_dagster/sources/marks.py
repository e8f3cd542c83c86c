"""What exports write for "no value", and which of those marks a role takes as empty. Case counts."""

# How databases and data frames write NULL.
NULLS = ("\\N", "NULL", "null", "(null)", "<null>", "<NA>", "<nil>", "NaN", "nan", "NaT")
# A tool did not know. Where empty allows most, as in a flag, these stay unreadable and so allow least.
UNKNOWNS = ("(not set)", "(not provided)", "(unknown)", "undefined", "#N/A", "N/A", "n/a", "#REF!", "#VALUE!")
NONES = ("(none)", "None")
MARKS = (*NULLS, *UNKNOWNS, *NONES)

IN_TEXT = (*NULLS, *UNKNOWNS, "(none)")  # "None" may be a title
IN_LIMITS = (*NULLS, *NONES)  # no ban, no end
IN_OFFERS = (*NULLS, *UNKNOWNS)  # "None" is no offer, where empty is the first
IN_NAMES = (*MARKS, "NA", "(no genres listed)")  # elsewhere NA is an ID, or Namibia
