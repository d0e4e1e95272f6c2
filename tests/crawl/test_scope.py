import gzip

import pytest

from souluo.errors import NothingFound, UsageError
from souluo.urls import canonical
from tests.site import html


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("HTTP://Example.org:80/a/../b#top", "http://example.org/b"),
        ("/a;jsessionid=0A1B?x=1&utm_source=mail&PHPSESSID=9", "http://example.org/a?x=1"),
        ("?page=2", "http://example.org/list/index.htm?page=2"),
        ("//user:secret@example.org/%e4%b8%ad", "http://example.org/%E4%B8%AD"),
        ("javascript:void(0)", None),
    ],
)
def test_a_url_has_one_spelling(written, plain):
    assert canonical(written, "http://example.org/list/index.htm?page=1") == plain


@pytest.mark.parametrize(("scope", "is_fetched"), [("folder", False), ("host", True)])
def test_scope_decides_how_far_a_crawl_goes(site, engine, scope, is_fetched):
    site.page("/docs/", links=["a", "/other/b", "/files/c.txt"])
    site.page("/docs/a")
    site.page("/other/b")
    site.serve("/files/c.txt", "附件", content_type="text/plain; charset=utf-8")
    report = engine.crawl(site.at("docs/"), scope=scope)
    assert {"/docs/a", "/files/c.txt"} <= set(site.requests)
    assert ("/other/b" in site.requests) is is_fetched
    assert (site.at("other/") in report.out_of_scope) is not is_fetched


def test_a_seed_without_its_slash_is_a_folder(site, engine):
    site.redirect("/docs", "/docs/")
    site.page("/docs/", links=["a", "/b"])
    site.page("/docs/a")
    assert engine.crawl(site.at("docs")).documents == 2
    assert engine.why(site.at("b")).outcome == "out_of_scope"


def test_a_wider_seed_takes_what_was_out_of_scope(site, engine):
    for path, links in {"/": ["/a/"], "/a/": ["/b"], "/b": []}.items():
        site.page(path, links=links)
    assert [engine.crawl(site.at(seed)).documents for seed in ("a/", "")] == [1, 3]


def test_a_seed_that_is_sent_to_a_page_higher_up_keeps_its_scope(site, engine):
    site.redirect("/dept/", "/notice.html")
    site.page("/notice.html", links=["/other"])
    engine.crawl(site.at("dept/"))
    assert engine.why(site.at("other")).outcome == "out_of_scope"


def test_a_redirect_out_of_scope_is_not_followed(site, new_site, engine):
    other = new_site()
    site.redirect("/", other.url)
    with pytest.raises(NothingFound, match=f"redirects to {other.url}, which is out_of_scope"):
        engine.crawl(site.url)
    assert other.requests == []


@pytest.mark.parametrize("is_named", [False, True])
def test_a_private_address_is_reached_only_if_it_was_named(site, new_site, engine, is_named):
    other = new_site()
    other.page("/deep/a")
    other.page("/")
    site.page("/", links=[other.at("deep/a")])
    engine.crawl([site.url, other.url][: 1 + is_named], scope="any")
    assert engine.why(other.at("deep/a")).outcome == ("indexed" if is_named else "private_address")
    assert bool(other.requests) is is_named


def test_robots_cannot_redirect_to_a_private_address(site, new_site, engine):
    other = new_site()
    site.redirect("/robots.txt", other.at("robots.txt"))
    site.page("/")
    with pytest.raises(NothingFound, match="private_address"):
        engine.crawl(site.url)
    assert other.requests == []


@pytest.mark.parametrize(
    ("flags", "fetched", "outcome"),
    [
        ({"depth": 1}, {"/", "/a", "/b"}, "too_deep"),
        ({"exclude": ["/c"]}, {"/", "/a", "/b"}, "excluded"),
        ({"include": ["/a"]}, {"/", "/a"}, "excluded"),
        ({"max_pages": 3}, {"/", "/a", "/b"}, "page_limit"),
    ],
)
def test_a_limit_is_recorded_and_can_be_lifted(site, engine, flags, fetched, outcome):
    site.page("/", links=["/a", "/b"])
    site.page("/a", links=["/c"])
    site.page("/b")
    site.page("/c")
    engine.crawl(site.url, **flags)
    assert set(site.requests) - {"/robots.txt"} == fetched
    why = engine.why(site.at("c"))
    assert (why.outcome, why.linked_from, why.indexed) == (outcome, site.at("a"), False)
    assert engine.crawl().documents == len(fetched)
    assert engine.crawl(site.url).documents == 4


@pytest.mark.parametrize(
    ("flags", "order"),
    [
        ({}, "a b c d e"),
        ({"order": "depth"}, "a d e b c"),
        ({"order": "best"}, "a b c e d"),
        ({"first": ["/c"], "last": ["/a"]}, "c b e a d"),
    ],
)
def test_the_order_of_a_crawl(site, engine, flags, order):
    for path, links in {"": "a b c", "a": "d e", "b": "e", "c": "e", "d": "", "e": ""}.items():
        site.page(f"/{path}", links=links.split())
    engine.crawl(site.url, connections=1, **flags)
    assert site.requests[2:] == [f"/{path}" for path in order.split()]


def test_types_choose_what_is_fetched_and_refreshed(site, engine):
    site.page("/", links=["a.txt", "b.md", "c.exe"])
    site.serve("/a.txt", "text", content_type="text/plain")
    engine.crawl(site.url, types=["html", "txt"], refresh_types=["html"])
    engine.crawl()
    assert [path for path in site.requests if "." in path and "robots" not in path] == ["/a.txt"]
    assert engine.why(site.at("c.exe")).outcome == "file_type"


def test_sitemaps_feeds_frames_and_refreshes_lead_to_pages(site, engine):
    site.robots(f"Sitemap: {site.at('index.xml')}")
    site.serve("/index.xml", f"<sitemapindex><sitemap><loc>{site.at('map.xml.gz')}</loc></sitemap></sitemapindex>")
    site.serve(
        "/map.xml.gz", gzip.compress(f"<urlset><url><loc>{site.at('m?a=1&copy=2&amp;b')}</loc></url></urlset>".encode())
    )
    site.serve("/rss", f"<rss><channel><item><link>{site.at('r')}</link></item></channel></rss>")
    site.serve("/atom", '<feed><entry><link href="/t"/></entry></feed>')
    feeds = "".join(f'<link rel=alternate type="application/{kind}+xml" href=/{kind}>' for kind in ("rss", "atom"))
    site.page("/", head=feeds, body="<iframe src=/f></iframe>", links=["/old"])
    site.serve("/old", '<meta http-equiv=refresh content="0; url=/new">')
    paths = ["/m?a=1&copy=2&b", "/r", "/t", "/f", "/new"]
    for path in paths:
        site.page(path)
    engine.crawl(site.url)
    assert {record["url"] for record in engine.export()} == {site.at(path) for path in ["/", *paths]}


def test_a_gbk_page_sends_its_query_in_gbk(site, engine):
    site.serve("/", html("目录", "通知。", ["/通知.htm?k=通知"]).replace("utf-8", "gbk").encode("gbk"))
    engine.crawl(site.url)
    assert site.requests[-1] == "/%E9%80%9A%E7%9F%A5.htm?k=%CD%A8%D6%AA"


@pytest.mark.parametrize("is_logged", [True, False])
def test_mailto_links_are_logged_on_request(site, engine, is_logged):
    site.page("/", links=["mailto:office@example.org"])
    engine.crawl(site.url, log_mailto=is_logged)
    assert ("office@example.org" in (engine.folder / "souluo.log").read_text("utf-8")) is is_logged


@pytest.mark.parametrize("seed", ["ftp://example.org/", "./folder", "http://user:secret@example.org/"])
def test_a_wrong_seed_is_refused(engine, seed):
    with pytest.raises(UsageError) as refusal:
        engine.crawl(seed)
    assert "secret" not in str(refusal.value)
