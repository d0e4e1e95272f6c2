"""What can a program ask for? Wires the parts together."""

from souluo.api.engine import Engine
from souluo.api.exporting import record_of
from souluo.ingest.report import FAILURES, Progress, Report
from souluo.search.results import Hit, Model, Request, Results
from souluo.search.searcher import MAX_LIMIT, MAX_QUERY_CHARS
from souluo.search.wordlists import LIST_NAMES

__all__ = [
    "FAILURES",
    "LIST_NAMES",
    "MAX_LIMIT",
    "MAX_QUERY_CHARS",
    "Engine",
    "Hit",
    "Model",
    "Progress",
    "Report",
    "Request",
    "Results",
    "record_of",
]
