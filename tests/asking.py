"""Short ways to ask an engine, for assertions."""


def titles(engine, query, **options):
    return [hit.title for hit in engine.search(query, **options).hits]


def full(engine, query, **options):
    """The ids of the hits that have every word."""
    return [hit.id for hit in engine.search(query, **{"limit": 1000} | options).hits if hit.match == "all"]


def contents(engine):
    """Every document, with all that does not depend on when it was fetched."""
    documents = (
        engine.document(hit.key)
        for kind in engine.kinds()
        for hit in engine.search(f"kind:{kind}", kind=kind, limit=1000).hits
    )
    return {document.id: (document.title, document.text, document.rest) for document in documents}


def texts(*records):
    """Records whose ids and texts are the same."""
    return [{"id": text, "text": text} for text in records]
