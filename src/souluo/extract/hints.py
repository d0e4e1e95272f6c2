"""What markup says about an element's part in the page. The names are those of common systems, not of sites."""

import re
from functools import lru_cache

# Flags. The first four hold for everything inside the element too.
NOISE = 1  # menus, footers, share bars
ASIDE = 2  # often noise, but such names also wrap whole layouts
COMMENT = 4
HIDDEN = 8
INHERITED = NOISE | ASIDE | COMMENT | HIDDEN
BODY = 16  # named as an article's body
CONTENT = 32  # named as content of some sort
TITLE = 64
POST = 128  # one message of a forum

_NOISE = re.compile(
    r"\b(?:\w*nav|navbar|navigation|nav(?:header|footer)|\w*menus?|\w*footer\w*|foot|copyright|banquan|\w*crumbs?|dqwz|position"
    r"|location|\w*share\w*|sharing|social|fenxiang|related\w*|relate|recommend\w*|tuijian|xgyd|ads?|adv|advert\w*|sponsor\w*"
    r"|promo\w*|cookies?|consent|gdpr|newsletter|subscri\w+|signup|login|popup|modal|toolbar|pagination|pager|paging|skip"
    r"|prev|previous|next|tags?|qrcode|ewm|erweima|disclaimer|statement|outbrain|taboola|trending|popular|byline|bio"
    r"|dateline|timestamp|credits?|caption|signature|sign|sr only|screen reader|visually ?hidden|headerlink"
    r"|noprint|nocontent)\b"
)
_ASIDE = re.compile(
    r"\b(?:side\w*|aside|rail|widgets?|header|head|top|topbar|masthead|banner|bottom|meta|info|infos|author|tools?|actions?"
    r"|btns?|buttons?|hot|rank\w*|more|links|search|gallery|slideshow|carousel|teaser|editor|source|date|time|toc|stats?|vote|user\w*)\b"
)
_COMMENT = re.compile(r"\b(?:\w*comments?\w*|cmt|disqus|respond|pinglun|feedback)\b")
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
_STATE = re.compile(r"(?:^|\s)(?:has|with|no|not|is|tag|category|format|layout|show|hide)[-_]\S+")
_BREAKS = re.compile(r"[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
BY_TAG = {"nav": NOISE, "footer": NOISE, "menu": NOISE, "dialog": NOISE, "figcaption": NOISE, "aside": NOISE}
BY_TAG |= {"header": ASIDE, "figure": ASIDE, "article": CONTENT, "main": CONTENT}


@lru_cache(8192)
def flags_of(names: str) -> int:
    """From an element's class, id, role and itemprop."""
    words = _BREAKS.sub(" ", _STATE.sub(" ", names[:400])).lower()
    patterns = {
        _NOISE: NOISE,
        _ASIDE: ASIDE,
        _COMMENT: COMMENT,
        _BODY: BODY,
        _CONTENT: CONTENT,
        _TITLE: TITLE,
        _POST: POST,
    }
    flags = sum(flag for pattern, flag in patterns.items() if pattern.search(words))
    if flags & BODY and flags & (NOISE | COMMENT):
        own = [_BREAKS.sub(" ", name).lower() for name in names[:400].split()]
        is_body = any(_BODY.search(name) and not _NOISE.search(name) and not _COMMENT.search(name) for name in own)
        flags &= ~(NOISE | COMMENT) if is_body else ~BODY
    return flags & ~ASIDE if flags & BODY else flags


@lru_cache(2048)
def hides(style: str) -> bool:
    return _HIDING.search(style) is not None
