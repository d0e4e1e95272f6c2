from contextlib import ExitStack

import pytest

import souluo
from scripts import servers
from tests.asking import contents


@pytest.fixture
def unbroken(site, tmp_path):
    """A site of 120 pages, and the documents that a plain crawl of it gives."""
    site.star(120)
    with souluo.open(tmp_path / "unbroken", workers=0) as engine:
        engine.crawl(site.url)
        site.log.clear()
        return contents(engine)


@pytest.fixture(scope="module")
def started():
    """Starts each kind of server once for a module."""
    known = {}
    with ExitStack() as stack:
        yield (
            lambda name, *options: (
                known.get(name) or known.setdefault(name, stack.enter_context(getattr(servers, name)(*options)))
            )
        )
