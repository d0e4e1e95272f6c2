"""A collection, and all that a program can ask of it.

Searching imports nothing of crawling or storage, so that it starts fast: the other methods import what they need.
"""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from souluo import settings as configuration
from souluo.api import reading
from souluo.api.exporting import records_of
from souluo.api.tokens import token
from souluo.errors import InputError, NoCollection, NothingFound, UsageError
from souluo.files import write_whole
from souluo.ingest.report import Progress, Report
from souluo.ingest.workers import LocalWorkers
from souluo.model import Capture, Document, Page
from souluo.search import wordlists
from souluo.search.results import Model, Request, Results
from souluo.search.searcher import NotQuick, Searcher
from souluo.search.wordlists import ListName
from souluo.settings import Crawling, seed_of
from souluo.urls import canonical, is_web

if TYPE_CHECKING:
    from souluo.api.inquiry import Status, Why
    from souluo.api.jobs import Job
    from souluo.evaluation import Evaluation
    from souluo.store.catalog import Catalog
    from souluo.store.querylog import QueryLog

Pathlike = str | os.PathLike[str]
_CACHED_HITS = 50
_MANY_FILES = 200
_SURROGATES = re.compile("[\ud800-\udfff]")


class Engine:
    """Safe to use from several threads. Any number of processes may open one collection."""

    def __init__(self, folder: Pathlike | None = None, **settings: Any) -> None:
        self.folder, self.overrides = configuration.data_folder(folder), settings
        self.settings = configuration.load(self.folder, settings)
        self.progress: Callable[[Progress], None] | None = None  # called while this engine writes
        self._stop = threading.Event()
        self._privacy = self.settings.privacy_digest()
        self._answer = lru_cache(self.settings.cache_size)(self._answer_at)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A crawl that runs in another thread stops, and can be resumed."""
        self._stop.set()
        self._stop = threading.Event()
        self._answer.cache_clear()
        vars(self).pop("_searcher", None)
        if log := vars(self).pop("query_log", None):
            log.close()

    # Searching

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self.folder, self.settings)

    def _ready(self) -> Searcher:
        """A site that has been marked private since the last run is hidden before anything is answered."""
        if self._privacy:
            if self._searcher.current()[1].state.rules != self._privacy:
                self.update()
            self._privacy = ""
        return self._searcher

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        page: int = 1,
        model: Model = "bm25",
        kind: str | None = None,
        sort: Literal["relevance", "date"] = "relevance",
        explain: bool = False,
        facets: bool = False,
        filters: Mapping[str, str] | None = None,
        language: str | None = None,
        like: str | None = None,
        private: bool = True,
    ) -> Results:
        """Whoever can open the data folder can read all of it, so private sites are searched unless you say not."""
        chosen = tuple((filters or {}).items())
        query = _SURROGATES.sub("\ufffd", query)
        return self._ready().search(
            Request(query, limit, page, model, kind, sort, explain, facets, chosen, language, like, private)
        )

    def answer(self, request: Request) -> Results:
        """Through the result cache. The value may be shared, so do not change it."""
        searcher = self._ready()
        return (
            self._answer(searcher.current()[0], request)
            if self.settings.cache_size and request.limit <= _CACHED_HITS
            else searcher.search(request)
        )

    def answer_if_quick(self, request: Request) -> Results | None:
        """The same, or None where the answer might take more than a few milliseconds."""
        try:
            with self._searcher.hurried(request):
                return None if self._privacy else self.answer(request)
        except NotQuick:
            return None

    def _answer_at(self, version: object, request: Request) -> Results:
        return self._searcher.search(request)

    def suggest(self, typed: str, *, limit: int = 8, private: bool = True) -> list[str]:
        """Completions: what several visitors have searched for, then the site's titles and words."""
        searcher = self._ready()
        past = [query for query in self.query_log.popular(typed, 3) if searcher.finds(query, private=private)]
        return list(dict.fromkeys([*past, *searcher.complete(typed, limit, private=private)]))[:limit]

    def document(self, key: str, *, private: bool = True) -> Document | None:
        """By a hit's `key`."""
        return self._ready().document(key, private=private)

    def kinds(self, *, private: bool = True) -> dict[str, int]:
        return self._ready().kinds(private=private)

    def export(self, *, private: bool = True) -> Iterator[dict[str, Any]]:
        """Every document but images, as a record that `add` reads back."""
        return records_of(
            document for document in self._ready().every_document(private=private) if document.kind != "image"
        )

    def evaluate(
        self,
        queries: Pathlike,
        judgements: Pathlike | None = None,
        models: Sequence[Model] = ("bm25",),
        depth: int = 100,
    ) -> "Evaluation":
        """Run judged queries under each model. The files are TREC's, or JSON Lines."""
        from souluo.evaluation import evaluate, read_topics

        topics = read_topics(Path(queries), Path(judgements) if judgements else None)
        return evaluate(self._ready(), topics, models, depth)

    # Changing

    def _run(self, job: "Job", workers: LocalWorkers | None = None) -> Report:
        from souluo.api import jobs

        self.settings = configuration.load(self.folder, self.overrides)
        return jobs.run(
            job, self.folder, self.settings, self.progress, self._stop, workers or LocalWorkers(self.settings.workers)
        )

    def crawl(
        self,
        *urls: str | Sequence[str],
        full: bool = False,
        force: bool = False,
        every: float | None = None,
        **flags: Any,
    ) -> Report:
        """Crawl, resume or refresh these sites, or every known one. `flags` are keys of a site, such as `depth`."""
        from souluo.api.jobs import CrawlSites

        flags = {name: value for name, value in flags.items() if value is not None}
        configuration.convert(flags, Crawling, "the options")
        seeds = self.seeds(url for given in urls for url in ([given] if isinstance(given, str) else given))
        return self._run(CrawlSites(seeds, flags, full, force, every))

    def refresh(self, urls: Sequence[str] = (), *, full: bool = False) -> Report:
        """As `crawl`, but a known site keeps the flags that it was last crawled with."""
        from souluo.api.jobs import CrawlSites

        return self._run(CrawlSites(self.seeds(urls), {}, full, keeps_flags=True))

    @staticmethod
    def seeds(urls: Iterable[str]) -> list[str]:
        """The URLs in their one spelling. Raises for one that cannot be crawled."""
        seeds = [seed_of(url) for url in urls]
        if not all(map(is_web, seeds)):
            raise UsageError("Only http and https URLs are crawled. For files and folders, use `souluo add`.")
        return seeds

    def add(
        self,
        *paths: Pathlike,
        base_url: str | None = None,
        treat_as: Literal["auto", "records", "files"] = "auto",
        mirror: bool | None = None,
        private: bool | None = None,
        force: bool = False,
        eager: bool = False,
    ) -> Report:
        """Add files, folders, WARCs and record files. With `eager`, the first ones are searchable before the end."""
        resolved = [Path(path).expanduser().resolve() for path in paths]
        if missing := [str(path) for path in resolved if not path.exists()]:
            raise InputError(f"There is no such file or folder: {', '.join(missing)}. Nothing was changed.")
        base_url = seed_of(f"{base_url.removesuffix('/')}/") if base_url else None
        with closing(LocalWorkers(self.settings.workers)) as workers:
            if not self.settings.cluster and _is_much(resolved):
                workers.start()
            from souluo.api.jobs import AddPaths

            report = self._run(
                AddPaths([str(path) for path in resolved], base_url, treat_as, mirror, private, force, eager), workers
            )
        if not (report.visited or report.removed or report.outcomes or report.warnings):
            causes = report.problems or [
                "It holds no pages, documents, images or records. Dotfiles and links out of it are skipped."
            ]
            raise NothingFound("\n".join([f"Nothing was added from {', '.join(map(str, paths))}.", *causes[:20]]))
        return report

    def add_records(
        self, records: Iterable[Mapping[str, Any]], *, source: str = "records", private: bool | None = None
    ) -> Report:
        """Add or replace records, by their `id` within the source. Bad ones are named in the report's `problems`."""
        from souluo.api.jobs import AddRecords
        from souluo.extract.records import BadRecord
        from souluo.extract.records import records_of as read_records

        rows = (
            (f"record {place}", dict(record) if isinstance(record, Mapping) else "it is not a mapping")
            for place, record in enumerate(records, 1)
        )
        read = list(read_records(rows, needs_id=True))
        report = self._run(AddRecords(source, [item for _, item in read if not isinstance(item, BadRecord)], private))
        report.problems += [f"{place}: {item}" for place, item in read if isinstance(item, BadRecord)]
        return report

    def remove_records(self, ids: Iterable[object], *, source: str = "records") -> Report:
        """They may be added again."""
        from souluo.api.jobs import RemoveRecords

        return self._run(RemoveRecords(source, [ids] if isinstance(ids, str) else [str(name) for name in ids]))

    def remove(self, *urls: str, prefix: bool = False, site: bool = False, undo: bool = False) -> Report:
        """Take out URLs, all that start with them (also written `URL*`), or their whole hosts, and keep them out."""
        from souluo.api.jobs import Remove

        patterns = []
        for written in urls:
            url = seed_of(Path(written).resolve().as_uri() if Path(written).exists() else written.removesuffix("*"))
            is_prefix = prefix or written.endswith("*")
            patterns.append(f"{url[: url.index('/', 8)]}/*" if site and is_web(url) else url + "*" * is_prefix)
        return self._run(Remove(patterns, undo))

    def _maintain(self, task: str, path: str = "") -> Report:
        from souluo.api.jobs import Maintain

        return self._run(Maintain(task, path))

    def create(self) -> None:
        """Make an empty collection if there is none, so that it can be served before it is filled."""
        if not (self.folder / "index").exists() and not (self.folder / "archive").exists():
            self._maintain("create")

    def update(self) -> Report:
        """Apply what has changed in the settings or the dictionary. Every other change does this first."""
        return self._maintain("update")

    def reindex(self) -> Report:
        """Read every capture again and rebuild the index, with no network. The old one serves until the swap."""
        return self._maintain("reindex")

    def compact(self) -> Report:
        """Drop superseded and removed captures from the archive."""
        return self._maintain("compact")

    def backup(self, path: Pathlike) -> Report:
        return self._maintain("backup", str(Path(path).expanduser().absolute()))

    def restore(self, path: Pathlike) -> Report:
        """Into this engine's folder, which must hold no collection."""
        from souluo.ingest.backups import restore

        restore(Path(path).expanduser(), self.folder)
        self.settings = configuration.load(self.folder, self.overrides)
        if self.settings.catalog:
            self._copy_catalog(None, self.settings.catalog)
        return self.update()

    def move_catalog(self, address: str | None) -> None:
        """Copy the catalog to an empty database, or with None to SQLite. Then set `catalog` to match."""
        self._copy_catalog(self.settings.catalog, address)

    def _copy_catalog(self, old: str | None, new: str | None) -> None:
        from souluo.store.database import move

        move(self.folder, old, new)

    def pause(self, paused: bool = True) -> None:
        """Hold the running crawl, whichever process runs it, or let it go on."""
        with self._catalog() as catalog:
            catalog.save_note("paused", paused)

    # Asking

    @contextmanager
    def _catalog(self) -> Iterator["Catalog"]:
        from souluo.store.catalog import Catalog
        from souluo.store.database import Database

        with closing(Database(self.folder, self.settings.catalog, create=False)) as database:
            yield Catalog(database)

    def status(self) -> "Status":
        from souluo.api import inquiry

        with self._catalog() as catalog:
            try:
                kinds = self._searcher.kinds(private=True)
            except NoCollection:
                kinds = {}
            return inquiry.status(self.folder, catalog, kinds)

    def current_progress(self) -> Progress | None:
        """Of the run that is going on, in whichever process."""
        from souluo.api import inquiry

        with self._catalog() as catalog:
            return inquiry.current_progress(catalog)

    def why(self, url: str) -> "Why":
        """What became of a URL, or of a file or a record with this path or id."""
        from souluo.api import inquiry

        wanted = canonical(url) or (Path(url).resolve().as_uri() if os.path.exists(url) else url)  # noqa: PTH110
        with self._catalog() as catalog:
            row = inquiry.find_row(catalog, wanted) or catalog.row(canonical(f"http://{url}") or "")
            if row is None:
                return inquiry.explain_unknown(wanted, catalog, self.settings)
            why = inquiry.explain(row, catalog, indexed=self._searcher.has_source(row.id))
        why.grouped_with = self._searcher.grouped_with(row.id)
        return why

    def failures(self, reason: str, limit: int = 100) -> list["Why"]:
        """The URLs with this outcome, nearest to the seed first."""
        from souluo.api import inquiry

        with self._catalog() as catalog:
            return [
                inquiry.explain(row, catalog, indexed=bool(row.documents))
                for row in catalog.with_outcome(reason, limit)
            ]

    def check(self) -> list[str]:
        """What is damaged in the archive, the catalog and the index. Empty if nothing is."""
        from souluo.ingest.upkeep import check

        with self._catalog() as catalog:
            return check(self.folder, self.settings, catalog, is_quiet=catalog.database.try_lock())

    def capture(self, url: str) -> Capture | None:
        """The archived bytes of a URL, private or not."""
        from souluo.api import inquiry

        with self._catalog() as catalog:
            return inquiry.capture_of(self.folder, catalog, url)

    def snapshot(self, key: str, query: str = "", *, private: bool = True) -> tuple[Document, str] | None:
        """A hit's archived page as HTML that runs and loads nothing, with the query marked."""
        from souluo.api.snapshots import inert_html

        document = self.document(key, private=private)
        capture = self.capture(document.url) if document and document.snapshot else None
        if document is None or capture is None:
            return None
        encoding = configuration.site_for(self.settings, document.url).encoding
        return document, inert_html(capture, encoding, self._searcher.marker(query))

    def thumbnail(self, key: str, *, private: bool = True) -> bytes | None:
        """A JPEG of a hit's image or poster."""
        from souluo.api import inquiry

        document = self.document(key, private=private)
        if document is None or not document.image:
            return None
        with self._catalog() as catalog:
            return inquiry.thumbnail_of(self.folder, catalog, self.settings, document.image, private=private)

    def extract(self, path: Pathlike, *, url: str | None = None, rules: Pathlike | None = None) -> Page:
        """Read a file as a crawl would. `rules` is a TOML file of entity rules to try instead of the collection's."""
        url = seed_of(url) if url else Path(path).resolve().as_uri()
        try:
            body = Path(path).read_bytes()
            entities = self.settings.entities if rules is None else configuration.read_rules(rules)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        if url.startswith("file:"):  # with no URL to go by, every rule is tried
            entities = [msgspec.structs.replace(rule, url="") for rule in entities]
        return reading.read_page(
            body, url, links=True, site=configuration.site_for(self.settings, url), entities=entities
        )

    def analyze(self, text: str) -> dict[str, list[str]]:
        return reading.analyze(text, wordlists.dictionary_words(self.folder))

    # The operator's lists and secrets

    def read_list(self, name: ListName) -> str:
        return wordlists.read_text(self.folder, name)

    def write_list(self, name: ListName, text: str) -> None:
        """Synonyms, stop words and pins hold at once. After a new dictionary, call `update`."""
        if name not in wordlists.LIST_NAMES:
            raise UsageError(f"The lists are: {', '.join(wordlists.LIST_NAMES)}.")
        write_whole(wordlists.list_path(self.folder, name), text.replace("\r\n", "\n").encode("utf-8-sig", "replace"))

    @cached_property
    def admin_token(self) -> str:
        return (
            configuration.reveal(self.settings.admin_token)
            if self.settings.admin_token
            else token(self.folder, "admin")
        )

    @cached_property
    def search_token(self) -> str:
        return (
            configuration.reveal(self.settings.search_token)
            if self.settings.search_token
            else token(self.folder, "search")
        )

    @cached_property
    def query_log(self) -> "QueryLog":
        from souluo.store.querylog import QueryLog

        return QueryLog(self.folder, self.settings.log_days, lambda: self.admin_token)


def _is_much(paths: list[Path]) -> bool:
    files = (name for path in paths for _, _, names in os.walk(path) for name in names)
    return len(list(islice(files, _MANY_FILES))) == _MANY_FILES
