"""One origin's robots.txt, read as RFC 9309 says."""

import re
import time

from protego import Protego

from souluo.crawl.orders import Answer
from souluo.outcomes import Outcome, Reason

_KEPT_SECONDS = 24 * 3600
# With these the host itself is the trouble, and that is the more useful thing to say.
_HOST_FAILURES = (Reason.DNS, Reason.CONNECTION, Reason.TLS, Reason.PRIVATE_ADDRESS)


class Robots:
    def __init__(self, answer: Answer, user_agent: str) -> None:
        self.expires = time.monotonic() + _KEPT_SECONDS
        self._agent = re.split(r"[/\s]", user_agent)[0]
        text = answer.capture.body.decode("utf-8-sig", "replace") if answer.capture else ""
        self._rules = Protego.parse(text)
        self._lines = re.findall(r"(?im)^\s*(disallow\s*:\s*[^\s#]+)", text)
        self.delay = float(self._rules.crawl_delay(self._agent) or 0)
        self.sitemaps = list(self._rules.sitemaps)
        # "Unavailable" (4xx, too many redirects) allows everything. "Unreachable" allows nothing.
        self.failure = None
        if answer.outcome and (not 200 < answer.status < 500 or answer.status == 429):
            reason, detail = answer.outcome.reason, answer.outcome.detail
            unreachable = Outcome(
                Reason.ROBOTS_UNREACHABLE, f"robots.txt could not be read ({detail}), so nothing may be fetched"
            )
            self.failure = answer.outcome if reason in _HOST_FAILURES else unreachable

    def refusal(self, url: str) -> Outcome | None:
        if self.failure or not self._lines or self._rules.can_fetch(url, self._agent):
            return self.failure
        rules = (
            line for line in self._lines[:200] if not Protego.parse(f"User-agent: *\n{line}").can_fetch(url, "any")
        )
        return Outcome(Reason.ROBOTS, f"robots.txt says {next(rules, 'Disallow')}")
