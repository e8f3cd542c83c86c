"""What columns are usually called. Earlier patterns are surer."""

import re
from collections.abc import Iterable

from recsys_dagster.onboarding.proposal.survey import Column

_PERSON = (
    "user|profile|viewer|member|customer|account|reader|subscriber|visitor|listener|player|person|client"
    "|borrower|patron|buyer|shopper"
)
_THING = (
    "item|series|movie|film|article|content|video|title|product|book|game|track|song|program(me)?|show|asset"
    "|podcast|album|course"
)
_ID = "(_?(id|key|no|number|code|uuid))"

PATTERNS = {
    "user": [f"({_PERSON}){_ID}", f"{_PERSON}|uid|user_?name", f".*_({_PERSON}){_ID}", "(ユーザ|会員).*"],
    "login": [f"(({_PERSON})_?)?(e_?mail|login)(_address)?"],
    "item": [f"({_THING}){_ID}", f"{_THING}|iid|isbn|sku|asin", "(作品|商品|記事).*(id|番号|コード)"],
    "key": ["id|guid|uuid|key", f"({_THING}){_ID}", f".*{_ID}", "url|link"],
    "time": [
        "(last_)?(view|watch|play|read|click|shown?|listen|rated|event).*", "time(stamp)?|ts|date(time)?",
        ".*(_at|_on|time|date|stamp|日時?)",
    ],
    "snapshot": ["(snapshot|dump|export|as_of|extract)(ed)?(_(date|day|at|time))?", "dt|ds"],
    "device": ["device(_.*)?|platform"],
    "position": ["position|pos|slot|rank"],
    "surface": ["surface|placement|shelf|rail|page|widget"],
    "title": ["title|headline", ".*title(_[a-z]{2})?", "name|.*_name|タイトル|作品名"],
    "genre": ["genres?", "categor(y|ies)|section|topics?|ジャンル"],
    "people": [
        "(.*_)?(casts?|actors?|directors?|producers?|writers?|authors?|artists?|creators?|hosts?)|出演者?|監督"
    ],
    "released": ["(premiere|release|production)d?(_(year|date|at|on))?", "year|published"],
    "duration": ["(.*_)?(duration|runtime)(_.*)?|length|minutes"],
    "available_from": [
        "(publish|avail(able|ability)|licen[cs]e|rights|valid|window)_(start|from)(_.*)?",
        "pub(lish(ed)?|lication)?(_(at|on|date|time))?",
    ],
    "available_until": [
        "(publish|avail(able|ability)|licen[cs]e|rights|valid|window)_(end|until|to)(_.*)?", "expir.*"
    ],
    "exclude_if": ["(is_)?(bl[ao]cklist(ed)?|blocked|coming_soon|hidden|deleted|banned|excluded|removed)"],
    "gone": ["(is_)?(withdrawn|discontinued|retired|unavailable|inactive|out_of_stock|sold_out)"],
    "min_age": ["(min(imum)?_age|age_(rating|limit))"],
    "offer": ["service_type|offer(_type)?|moneti[sz]ation(_type)?"],
    "age": ["age|user_age|年齢"],
    "offers": ["offers|entitlements|service_types"],
    "no_content": ["(.*_)?(id|key|guid|uuid|url|link|image|thumbnail|poster|path|e?mail|phone|address)"],
    "personal": ["(.*_)?(name|e?mail|phone|address|zip|postcode|gender|sex)"],
}  # fmt: skip


def snake_case(name: str) -> str:
    return re.sub(r"[\s.-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip())).lower()


def named(columns: Iterable[Column], role: str) -> list[Column]:
    """Return the columns whose names suggest a role, the surest first."""
    columns = list(columns)
    matches = (
        one for pattern in PATTERNS[role] for one in columns if re.fullmatch(pattern, snake_case(one.name))
    )
    return list(dict.fromkeys(matches))
