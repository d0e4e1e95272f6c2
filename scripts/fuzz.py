"""Fuzzes the parsers that we wrote. Needs `pip install atheris`.

python scripts/fuzz.py queries|dates|pagers|pages|rules [-max_total_time=60]
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["souluo"]):
    import souluo
    from souluo.api.reading import read_page
    from souluo.errors import UsageError
    from souluo.extract import dates, html, records, scripts
    from souluo.extract.options import ReadOptions
    from souluo.model import Capture
    from souluo.settings import read_rules

FOLDER = Path(tempfile.mkdtemp(prefix="souluo-fuzz-"))
URL = "http://example.org/list/index.html"
# Mutated bytes seldom make a Chinese word or a keyword, so the high ones stand for those.
PIECES = [
    *[
        "AND",
        "OR",
        "NOT",
        "site:",
        "title:",
        "after:",
        "inurl:",
        "图书馆",
        "开放",
        "年",
        "月",
        "日",
        "二〇二四",
        "十",
        "三",
        "民國",
        "2024",
        "Mar",
        "~",
        "”",
        "C++",
        "发布时间：",
        "首页",
        "文号",
        "〔2024〕7号",
        "。",
    ],
    *[
        "createPageHTML(",
        "countPage=",
        "<record>",
        "<p>",
        "<h1>",
        "<title>",
        "<div>",
        "</div>",
        "<script>",
        "</script>",
        "<img/src=",
        "<a/href=",
        "<table>",
        "<td>",
        "<video/poster=",
        "<base/href=",
    ],
    *(
        "<div class=content>",
        "<div class=post-body>",
        "<meta name=ContentStart>",
        "<meta name=ContentEnd>",
        "<meta http-equiv=refresh content=",
    ),
    *(
        '<script type=application/ld+json>{"@type":"Movie","name":',
        "\n[fields]\ntitle=",
        '\nkind="k"',
        "\nrequire=",
        "\nurl=",
        "\nkey=",
        " ",
    ),
]


def queries(text):
    ENGINE.search(text[:2000], facets=True, explain=True)
    ENGINE.suggest(text)


def fuzz_dates(text):
    dates.find_date(text)
    dates.date_in_url(URL + text)
    list(records.records_of([("", {"id": 1, "date": text})], needs_id=True))


def rules(text):
    (FOLDER / "rule.toml").write_text(text, "utf-8")
    with suppress(UsageError):
        assert read_page(b"<h1>title</h1><p>text", URL, entities=read_rules(FOLDER / "rule.toml")).problem is None


TARGETS = {
    "queries": queries,
    "dates": fuzz_dates,
    "rules": rules,
    "pagers": lambda text: list(scripts.script_links(text, URL)),
}
TARGETS["pages"] = lambda text: html.read_html(Capture(URL, text.encode("utf-8-sig")), ReadOptions())
ENGINE = souluo.open(FOLDER / "data")
ENGINE.add_records(
    [{"id": 1, "title": "图书馆开放时间", "text": "C++ running CreateUno 2024 年", "date": "2024-03-05"}]
)
target = TARGETS[sys.argv.pop(1)]
atheris.Setup(
    sys.argv, lambda data: target("".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data))
)
atheris.Fuzz()
