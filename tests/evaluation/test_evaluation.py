import json
import math

import pytest

from souluo.errors import InputError
from souluo.evaluation.measures import measure, precision_curve


def test_measures_of_a_worked_example():
    ranking, grades = ["x", "a", "y", "b"], {"a": 1, "b": 2, "c": 1, "x": 0}
    ndcg = (1 / math.log2(3) + 2 / math.log2(5)) / (2 + 1 / math.log2(3) + 1 / 2)
    assert measure(ranking, grades, 100) == pytest.approx(
        {"nDCG@10": ndcg, "MAP": (1 / 2 + 2 / 4) / 3, "MRR@10": 1 / 2, "R@100": 2 / 3}
    )
    assert precision_curve(ranking, grades) == [0.5] * 7 + [0.0] * 4


@pytest.mark.parametrize(
    ("queries", "judgements"),
    [
        ("<top>\n<num> Number: 1\n<title> 图书馆 <script\n</top>", "1 0 b 1\n"),
        ("id\ttext\r\n1\t图书馆\r\n", '{"query_id": 1, "doc_id": "b", "relevance": 1}'),
        ('{"id": 1, "text": "图书馆 <script>", "relevant": {"b": 1}}', None),
    ],
)
def test_eval_reads_each_format_and_writes_runs_and_a_report(engine, cli, tmp_path, queries, judgements):
    engine.add_records(
        [
            {"id": "a", "title": "图书馆", "text": "图书馆"},
            {"id": "b", "text": "图书馆在东边"},
            {"id": "c", "text": "别的"},
        ]
    )
    paths = [
        tmp_path / name
        for name, text in (("q", queries), ("j", judgements))
        if text and (tmp_path / name).write_text(text, "utf-8")
    ]
    done = cli("eval", *paths, "--model", "bm25,lm", "--runs", tmp_path, "--report", tmp_path / "r.html", "--json")
    assert json.loads(done.stdout)["bm25"]["MAP"] == 0.5
    assert (tmp_path / "lm.run").read_text() == "1 Q0 a 1 2 souluo-lm\n1 Q0 b 2 1 souluo-lm\n"
    report = (tmp_path / "r.html").read_text("utf-8")
    assert (report.count("<polyline"), "<script" in report) == (2, False)


def test_a_bad_judgement_is_named(engine, tmp_path):
    (tmp_path / "q").write_text("1 a")
    (tmp_path / "j").write_text("1 0 a 1\n1 0 b yes")
    with pytest.raises(InputError, match="line 2"):
        engine.evaluate(tmp_path / "q", tmp_path / "j")
