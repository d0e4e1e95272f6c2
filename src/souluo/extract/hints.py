"""What markup says about an element's part in the page. The names are those of common systems, not of sites."""

import re
from functools import lru_cache

# Flags. The first three hold for everything inside the element too.
NOISE = 1  # menus, footers, share bars
ASIDE = 2  # often noise, but such names also wrap whole layouts
COMMENT = 4
BODY = 16  # named as an article's body
CONTENT = 32  # named as content of some sort
TITLE = 64
POST = 128  # one message of a forum

_NOISE = re.compile(
    r"nav\b|menus?\b|footer|crumbs?\b|share|\b(?:navbar|navigation|navheader|foot|copyright|banquan|dqwz|position"
    r"|location|sharing|social|fenxiang|related\w*|relate|recommend\w*|tuijian|xgyd|ads?|adv|advert\w*|sponsor\w*"
    r"|promo\w*|cookies?|consent|gdpr|newsletter|subscri\w+|signup|login|popup|modal|toolbar|pagination|pager|paging|skip"
    r"|prev|previous|next|tags?|qrcode|ewm|erweima|disclaimer|statement|outbrain|taboola|trending|popular|byline|bio"
    r"|dateline|timestamp|credits?|caption|signature|sign|sr only|screen reader|visually ?hidden|headerlink"
    r"|noprint|nocontent)\b"
)
_ASIDE = re.compile(
    r"\b(?:side\w*|aside|rail|widgets?|header|head|top|topbar|masthead|banner|bottom|meta|info|infos|author|tools?|actions?"
    r"|btns?|buttons?|hot|rank\w*|more|links|search|gallery|slideshow|carousel|teaser|editor|source|date|time|toc|stats?|vote|user\w*)\b"
)
_COMMENT = re.compile(r"comment(?!ar)|\b(?:cmt|disqus|respond|pinglun|feedback)\b")
_BODY = re.compile(
    r"(?:article|entry|post|story|news|blog|detail|rich media|\barti?|main|text) ?(?:body|content|text|txt|cont?\b)"
    r"|\b(?:artibody|zoom|trs \w*editor|vsb content|js content|markdown body|display area|zhengwen|pages content)"
)
_CONTENT = re.compile(r"content|\b(?:article|main|body|text|txt|detail|entry|post|story|document)\b")
_TITLE = re.compile(r"title|headline|\b(?:tit|bt|biaoti)\b")
_POST = re.compile(
    r"\b(?:t f|postmessage|cooked|bb wrapper|(?:post|message|reply|topic|answer|thread|comment|msg) ?(?:body"
    r"|content|text|message|cell))\b"
)
_STATES = tuple(word + sign for word in ("has", "with", "no", "is", "tag", "category", "layout") for sign in "-_")
_BREAKS = re.compile(r"[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BY_TAG = dict.fromkeys(["nav", "footer", "menu", "dialog", "figcaption", "aside", "button"], NOISE)
_BY_TAG |= {"header": ASIDE, "figure": ASIDE, "article": CONTENT, "main": CONTENT}


_PATTERNS = {
    NOISE: _NOISE,
    ASIDE: _ASIDE,
    COMMENT: _COMMENT,
    BODY: _BODY,
    CONTENT: _CONTENT,
    TITLE: _TITLE,
    POST: _POST,
}


@lru_cache(8192)
def flags_of(tag: str, classes: str | None, own_id: str | None, roles: str | None) -> int:
    names, flags = f"{classes or ''} {roles or ''}"[:400].split(), 0
    for name in (*names, None if "sect" in (classes or "") else own_id):
        flags |= _flags_of_name(name[:100].rstrip("0123456789")) if name else 0
    return flags & ~(NOISE | ASIDE | COMMENT) if flags & BODY else flags | _BY_TAG.get(tag, 0)


@lru_cache(8192)
def _flags_of_name(name: str) -> int:
    words = _BREAKS.sub(" ", name).lower()
    if name.startswith(_STATES):
        return 0
    flags = sum(flag for flag, pattern in _PATTERNS.items() if pattern.search(words))
    return flags & ~BODY if flags & (NOISE | COMMENT) else flags


@lru_cache(2048)
def hides(style: str) -> bool:
    return _HIDING.search(style) is not None
