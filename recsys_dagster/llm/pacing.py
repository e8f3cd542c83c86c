"""What concurrent requests share: the budget, the wait that a server asks for, and the decision to stop."""

import math
import re
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from recsys_dagster.llm.judge import Asking
from recsys_dagster.project.llm import Llm

LONGEST_WAIT_SECONDS = 300
RECENT_REPLIES = 100
FEWEST_FAILURES_TO_STOP = 10
# Gemini sends no header: its body has a delay in whole seconds, and an exact one in the message.
DELAY_WORDS = re.compile(r"""(?:retryDelay[\\"': ]+|(?:retry|try again) in )(\d+(?:\.\d+)?)(m?s)\b""")
PER_MINUTE_WORDS = re.compile("per.?minute", re.I)
PER_MINUTE_WAIT_SECONDS = 20  # the default of three retries then outlasts the minute


def retry_after(headers: Mapping[str, str], body: str = "") -> float | None:
    """Return the seconds that a response asks its client to wait, in a header or else in its body."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    if delays := DELAY_WORDS.findall(body):
        return max(float(number) / (1000 if unit == "ms" else 1) for number, unit in delays)
    return PER_MINUTE_WAIT_SECONDS if PER_MINUTE_WORDS.search(body) else None


def clearly_above(share: float, failed: int, asked: int) -> bool:
    """Whether a failure rate is above `share` by more than chance: the test is made after every reply.

    >>> clearly_above(0.2, failed=10, asked=10), clearly_above(0.2, failed=30, asked=100)
    (True, False)
    """
    allowed = share * asked + 4 * math.sqrt(asked * share * (1 - share))
    return failed >= FEWEST_FAILURES_TO_STOP and failed > allowed


class Pacer:
    def __init__(self, settings: Llm) -> None:
        self.outcome = Asking()
        self._settings = settings
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._paused_until = 0.0
        self._recent: deque[bool] = deque(maxlen=RECENT_REPLIES)
        self._failed = self._asked = 0

    def may_send(self, delay: float = 0) -> bool:
        """Wait for `delay` and any pause, then take one request from the budget. False means give up."""
        earliest = time.monotonic() + delay
        while (wait := max(earliest, self._paused_until) - time.monotonic()) > 0:
            if self._stopped.wait(wait):
                break
        with self._lock:
            if self.outcome.sent >= self._settings.max_requests:
                self.stop(f"The budget of {self.outcome.sent:,} requests ([llm] max_requests) is spent.")
            if self._stopped.is_set():
                return False
            self.outcome.sent += 1
            return True

    def pause(self, seconds: float) -> None:
        """Hold back every request: a rate limit is the account's, not one request's."""
        if seconds > LONGEST_WAIT_SECONDS:
            self.stop(f"The endpoint asks for a wait of {seconds:,.0f} seconds.")
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def count(self, failed: bool) -> None:
        """Stop if too many replies have failed, overall or of late."""
        with self._lock:
            self._recent.append(failed)
            self._failed, self._asked = self._failed + failed, self._asked + 1
            for bad, asked in ((self._failed, self._asked), (sum(self._recent), len(self._recent))):
                if clearly_above(self._settings.max_failed_share, bad, asked):
                    self.stop(f"Asking stopped early, after {bad:,} of {asked:,} replies failed.")

    def stop(self, reason: str, fatal: bool = False) -> None:
        with self._lock:
            if not self.outcome.stopped or (fatal and not self.outcome.fatal):
                self.outcome.stopped, self.outcome.fatal = reason, fatal
            self._stopped.set()
