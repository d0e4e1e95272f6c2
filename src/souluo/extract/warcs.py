"""The captures in a WARC file, ours or another tool's."""

from collections.abc import Iterator
from pathlib import Path

from souluo.errors import InputError
from souluo.model import KEPT_HEADERS, RECORDS_TYPE, Capture
from souluo.urls import canonical


def read_warc(path: Path, max_bytes: int, problems: list[str]) -> Iterator[Capture]:
    """Whole answers with status 200. Damage ends the reading, and what came before it is kept."""
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    kinds = WarcRecordType.response | WarcRecordType.resource
    try:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, record_types=kinds, parse_http=False):
                target = (record.headers.get("WARC-Target-URI") or "").strip("<>")
                declared = record.headers.get("Content-Type") or ""
                url = target if declared == RECORDS_TYPE else canonical(target)
                if url is None:
                    continue
                if record.content_length > max_bytes or record.headers.get("WARC-Truncated"):
                    problems.append(f"{path}: {url} is cut short, or larger than `max_size`")
                    continue
                length, fetched = record.content_length, record.record_date.timestamp() if record.record_date else 0.0
                block = record.reader.read()
                if len(block) < length:
                    raise InputError(f"it ends in the middle of {url}")
                capture = (
                    _answer(url, block, max_bytes)
                    if record.is_http
                    else Capture(url, block, {"content-type": declared})
                )
                if capture is None:
                    problems.append(f"{path}: the answer for {url} cannot be decoded, or is larger than `max_size`")
                elif capture.status == 200:
                    capture.fetched = fetched
                    yield capture
    except Exception as error:
        problems.append(f"{path} is damaged or is no WARC file: {error}")


def _answer(url: str, block: bytes, max_bytes: int) -> Capture | None:
    """The standard library's client undoes chunking, given something that looks like a socket."""
    import http.client
    import io
    import zlib
    from types import SimpleNamespace

    try:
        answer = http.client.HTTPResponse(SimpleNamespace(makefile=lambda _: io.BytesIO(block)))  # type: ignore[arg-type]
        answer.begin()
        body = answer.read()
        coding = answer.getheader("content-encoding", "identity").lower()
        if coding != "identity":
            body = zlib.decompressobj(47).decompress(body, max_bytes + 1)
    except (http.client.HTTPException, zlib.error):
        return None
    values = {name: "\n".join(answer.headers.get_all(name, [])) for name in KEPT_HEADERS}
    headers = {
        name: value.encode("latin-1").decode(errors="surrogateescape") for name, value in values.items() if value
    }
    return Capture(url, body, headers, answer.status) if len(body) <= max_bytes else None
