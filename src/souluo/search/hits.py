"""From a stored document to the hit that is shown."""

from typing import Literal

from souluo.index.entries import Stored
from souluo.search.results import Hit, Place
from souluo.search.snippets import Marker, section_at

_MAX_PLACES = 3
_SCANNED_SECTIONS = 60


def key_of(number: int) -> str:
    return f"{number:016x}"


def hit_of(stored: Stored, score: float, match: Literal["all", "some"], marker: Marker) -> Hit:
    document = stored.document
    snippet, offset = marker.snippet(stored)
    hit = Hit(
        document.id,
        document.url,
        document.kind,
        document.title,
        snippet,
        document.date,
        document.fetched,
        score,
        match,
        key_of(document.number),
        marker.marked(document.title, is_plain=stored.is_plain),
        file_type=document.file_type,
        parent=document.parent,
        image=document.image,
        fields=document.fields,
        snapshot=document.snapshot,
    )
    if offset is not None and document.sections:
        _add_places(hit, stored, section_at(stored, offset), marker)
    return hit


def _add_places(hit: Hit, stored: Stored, place: int, marker: Marker) -> None:
    """The section of the snippet, then those whose headings match."""
    sections = stored.document.sections
    shown = sections[place : place + 1] if place >= 0 else []
    if shown and not shown[0].heading:
        hit.link = f"{hit.url}#{shown[0].anchor}"
        return
    headings = "\n".join([section.heading for section in sections[:_SCANNED_SECTIONS]])
    shown += [sections[line] for line in marker.lines_with_a_word(headings, is_plain=stored.is_plain)]
    for section in dict.fromkeys(shown):
        if section.anchor and section.heading != hit.title and len(hit.sections) < _MAX_PLACES:
            hit.sections.append(Place(section.heading, f"{hit.url}#{section.anchor.replace(' ', '%20')}"))
