"""Adds folders, files, WARCs and records. Adding a source again updates what changed and removes what is gone."""

import gzip
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Literal

import msgspec

from souluo.errors import InputError
from souluo.extract.folders import RECORD_TYPES, is_mirror, is_wanted, type_of, url_of, walk
from souluo.extract.records import BadRecord, is_table_of_records, records_of
from souluo.extract.tables import Row as TableRow
from souluo.extract.tables import rows_of
from souluo.extract.warcs import read_warc
from souluo.ingest.ledger import Arrival, bytes_digest
from souluo.ingest.readings import ReadJob, encode
from souluo.ingest.report import FAILURES, MAX_PROBLEMS, Report
from souluo.ingest.workers import Effort
from souluo.ingest.writer import Writer
from souluo.model import RECORDS_TYPE, Capture, Item, Page, number_of
from souluo.outcomes import Outcome, Reason
from souluo.store import warc
from souluo.store.rows import RECORD, Row, Source
from souluo.urls import role_of

Treatment = Literal["auto", "records", "files"]
_BATCH_ROWS, _BATCH_BYTES = 500, 16_000_000
_CAPTURE_BYTES = 200_000  # of records in one capture, all of which are decoded to get at one
_DATA_TYPES = ("json", "xml", "jsonl", "ndjson")  # in a folder: records, or a site's assets
_MISSING = Outcome(Reason.GONE, "it is no longer in its folder or file")
_encode_json = msgspec.json.Encoder().encode


def record_key(source: Source, record: str) -> str:
    return f"{RECORD}{source.id:016x}#{record}"


class Import:
    def __init__(
        self, writer: Writer, report: Report, *, force: bool = False, private: bool | None = None, eager: bool = False
    ) -> None:
        self._writer, self._catalog, self._ledger = writer, writer.catalog, writer.ledger
        self._force, self._eager = force, eager
        self._flags = {} if private is None else {"private": private}
        self.report = report

    def add_path(self, path: Path, base_url: str | None, treatment: Treatment, mirror: bool | None) -> None:
        is_folder = path.is_dir()
        if not is_folder and self._add_table(path, treatment, is_named=True):
            return
        known = self._writer.rules.sources.get(Source(str(path), "files").id)
        base_url = base_url or (known.flags.get("base_url") if known else None)
        source = self._writer.source(
            Source(str(path), "files", self._flags | ({"base_url": base_url} if base_url else {}))
        )
        self._flags |= {"private": True} if source.flags.get("private") else {}  # for the record files inside
        site, problems = self._writer.rules.site(source.id), list[str]()
        root, files = path.parent, [path]
        if is_folder:
            root, found = (
                path,
                [file for file in walk(path, self._writer.folder, problems) if is_wanted(file, images=site.images)],
            )
            mirror = not base_url and is_mirror(path, found) if mirror is None else mirror
            files = [
                file
                for file in found
                if not self._add_table(file, treatment, is_named=False) and type_of(file) not in _DATA_TYPES
            ]
        is_all_seen = not problems
        urls = {file: url_of(file, root, base_url, mirror=bool(mirror)) for file in files}
        seen = self._add_captures(source, self._captures(urls, site.max_size << 20, problems))
        self._note(problems)
        if is_folder and is_all_seen and not (problems and "warc" in map(type_of, files)):
            self._remove_missing(source, seen | set(map(number_of, urls.values())))
            for other in list(self._writer.rules.sources.values()):
                if other.kind == "records" and Path(other.name).is_relative_to(path) and not Path(other.name).exists():
                    self._remove_missing(other, set(), force=bool(found))

    def _note(self, problems: Iterable[str]) -> None:
        self.report.problems += problems
        if len(self.report.problems) > MAX_PROBLEMS:
            self.report.problems[MAX_PROBLEMS:] = ["…and more."]

    def _captures(self, urls: dict[Path, str], max_bytes: int, problems: list[str]) -> Iterator[Capture]:
        for file, url in urls.items():
            try:
                if type_of(file) == "warc":
                    yield from read_warc(file, max_bytes, problems)
                elif file.stat().st_size > max_bytes:
                    problems.append(f"{file} is larger than {max_bytes >> 20} MB, the `max_size`")
                else:
                    yield Capture(url, file.read_bytes(), {}, 0, time.time())
            except OSError as error:
                problems.append(f"{file}: {error.strerror}")

    def _add_captures(self, source: Source, captures: Iterator[Capture]) -> set[int]:
        """Of several captures of one URL, as in a WARC, the latest is kept."""
        latest: dict[int, float] = {}
        arrivals: dict[int, Arrival] = {}
        size = 0
        for job, reading in self._writer.readings().map(self._jobs(source, captures, latest)):
            if job.capture.fetched == latest[job.row]:
                row = Row(job.row, job.capture.url, source.id, role=role_of(job.capture.url))
                arrivals[job.row] = Arrival(row, reading, None, job.capture)
                size += len(job.capture.body)
                if reading.outcome.reason in FAILURES and reading.is_file:
                    self.report.warnings.append(f"{row.url} is {reading.outcome.reason}: {reading.outcome.detail}")
            if len(arrivals) >= _BATCH_ROWS or size > _BATCH_BYTES:
                self._record(source, arrivals)
                arrivals, size = {}, 0
        self._record(source, arrivals)
        return set(latest)

    def _jobs(
        self, source: Source, captures: Iterator[Capture], latest: dict[int, float]
    ) -> Iterator[tuple[ReadJob, int, Effort]]:
        known = {
            row.id: row.bytes_digest
            for rows in self._catalog.scan(source.id, "warc IS NOT NULL AND trouble IS NULL")
            for row in rows
        }
        for capture in captures:
            number = number_of(capture.url)
            if capture.headers.get("content-type") == RECORDS_TYPE and capture.url.startswith("urn:"):
                items = msgspec.json.Decoder(Item).decode_lines(capture.body)
                self.add_items(f"{source.name}:{capture.url.split(':')[2]}", items)
            elif capture.fetched >= latest.get(number, 0):
                is_known = number not in latest and number in known and known[number] == bytes_digest(capture)
                latest[number] = capture.fetched
                self.report.unchanged += is_known
                if not is_known:
                    job = ReadJob(number, capture, self._writer.rules.options(source.id))
                    yield job, len(capture.body), job.effort

    def _record(self, source: Source, arrivals: dict[int, Arrival]) -> None:
        known = self._catalog.get(arrivals)
        for row in known.values():
            row.source = source.id if row.priority is None else row.source
        self._ledger.record(
            [arrival._replace(row=known.get(number, arrival.row)) for number, arrival in arrivals.items()], self.report
        )
        self._pause()

    def _pause(self) -> None:
        self._writer.flush_if_due(eager=self._eager)
        self._writer.tell("reading", self.report, 0)

    def _remove_missing(self, source: Source, seen: set[int], *, force: bool = False) -> None:
        for rows in self._catalog.scan(source.id, "warc IS NOT NULL"):
            changed = [row for row in rows if row.id not in seen or row.trouble_detail == _MISSING.detail]
            for row in changed:
                row.doomed = row.id not in seen
                row.trouble, row.trouble_detail = (_MISSING.reason.value, _MISSING.detail) if row.doomed else (None, "")
            self._catalog.save(changed)
        self._ledger.bury(source.id, source.name, self.report, force=self._force or force)

    def _add_table(self, path: Path, treatment: Treatment, *, is_named: bool) -> bool:
        """Add the file as records, if that is what it holds. In a folder, a spreadsheet is one document."""
        ending = type_of(path)
        is_sheet, is_lines = ending in ("xlsx", "xls", "et"), ending in ("jsonl", "ndjson")
        if ending not in RECORD_TYPES or treatment == "files" or (is_sheet and not is_named and treatment == "auto"):
            return False
        is_sure = treatment == "records" or is_lines or (is_named and not is_sheet)
        try:
            rows = _rows_in(path)
            first = next(rows, None)
        except InputError as error:
            self._note([f"{path}: {error}"] if is_sure else [])
            return is_sure
        if not is_sure and not (first and isinstance(first[1], dict) and is_table_of_records(first[1])):
            return False
        source, before = Source(str(path), "records"), len(self.report.problems)
        if first is None:
            self._note([f"{path}: it holds no records"])
        seen = self.add_items(
            source.name, self._good_records(chain([first] if first else [], rows), source.name, needs_id=is_lines)
        )
        if len(self.report.problems) == before:  # else a typing error would remove the record that it is in
            self._remove_missing(source, seen)
        return True

    def _good_records(self, rows: Iterable[TableRow], name: str, *, needs_id: bool) -> Iterator[Item]:
        places: dict[str, str] = {}
        try:
            for place, record in records_of(rows, needs_id=needs_id):
                if isinstance(record, BadRecord):
                    self._note([f"{name}, {place}: {record}"])
                    continue
                if (first := places.setdefault(record.id, place)) != place and len(self.report.warnings) < 20:
                    self.report.warnings.append(f"{name}, {place}: it has the same id as {first}, and replaces it")
                yield record
        except InputError as error:
            self._note([f"{name}: {error}"])

    def add_items(self, name: str, items: Iterable[Item]) -> set[int]:
        source, seen = self._writer.source(Source(name, "records", self._flags)), set[int]()
        batch: dict[str, tuple[Item, bytes]] = {}
        size = 0
        for item in items:
            line = _encode_json(item)
            batch[record_key(source, item.id)] = item, line
            size += len(line)
            if len(batch) >= 10 * _BATCH_ROWS or size > _BATCH_BYTES // 4:
                seen |= self._record_items(source, batch)
                batch, size = {}, 0
        return seen | self._record_items(source, batch)

    def _record_items(self, source: Source, batch: dict[str, tuple[Item, bytes]]) -> set[int]:
        numbers, now = {key: number_of(key) for key in batch}, time.time()
        known = self._catalog.get(numbers.values())
        groups: list[list[tuple[Row, Item, bytes]]] = [[]]
        size = 0
        for key, (item, line) in batch.items():
            row, version = known.get(numbers[key]) or Row(numbers[key], key, source.id), number_of(line)
            if key in self._ledger.tombstones or item.url in self._ledger.tombstones:
                self.report.count(Reason.REMOVED.value)
            elif row.warc is not None and row.version == version:
                self.report.unchanged += 1
            else:
                self.report.updated += row.warc is not None
                self.report.added += row.warc is None
                row.reason, row.detail, row.trouble, row.doomed, row.label = (
                    Reason.INDEXED.value,
                    "",
                    None,
                    False,
                    item.url,
                )
                row.version, row.fetched, row.checked, row.good, row.dirty = version, now, now, True, True
                if (size := size + len(line)) > _CAPTURE_BYTES:
                    groups.append([])
                    size = len(line)
                groups[-1].append((row, item, line))
        groups = [group for group in groups if group]
        captures = [records_capture(source.id, [line for _, _, line in group], now) for group in groups]
        for group, place in zip(groups, self._ledger.append([warc.pack(capture) for capture in captures]), strict=True):
            self._writer.indexer.keep_page(place, encode(Page("", "feed", items=[item for _, item, _ in group])))
            for row, _, _ in group:
                row.warc, row.start, row.length = place
        self._ledger.save([row for group in groups for row, _, _ in group], {})
        self._pause()
        return set(numbers.values())


def records_capture(source: int, lines: list[bytes], when: float) -> Capture:
    return Capture(
        f"urn:souluo:{source:016x}:{uuid.uuid4()}", b"\n".join(lines), {"content-type": RECORDS_TYPE}, 0, when
    )


def _rows_in(path: Path) -> Iterator[TableRow]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from rows_of(file, type_of(path))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"it cannot be read: {error}") from None
