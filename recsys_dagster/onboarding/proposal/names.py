"""What columns are usually called, in snake case. Earlier patterns are surer."""

import re
from collections.abc import Iterable

from recsys_dagster.onboarding.proposal.tables import Column

_PERSON = (
    "user|profile|viewer|member|customer|account|reader|subscriber|visitor|listener|person|borrower|patron"
    "|buyer|shopper"
)
_THING = (
    "item|episode|movie|film|article|content|video|media|title|product|book|game|track|song|asset|course"
    "|recipe|post|news|anime"
)
_GROUP = "series|show|program(me)?|podcast|album"
_ID = "(_?(id|key|no|number|code|uuid))"
_WHEN = "(_(at|on|date|time|utc))*"
_RIGHTS = "(publish|avail(able|ability)?|licen[cs](e|ed|ing)|rights|valid|window)"
_PLACE = "(regions?|territor(y|ies)|countr(y|ies)|markets?|geos?)(_(codes?|iso|list))?"
_PLAYED = "(watch|play|view|listen|read)(ed|back|ing)?"
_SHARE = "(share|ratio|rate|fraction|percent(age)?|pct)"
_UNIT = "(ms|milliseconds|s|secs?|seconds|mins?|minutes)"
_IS = "(is_?)?"
_FLAG = "(_(flag|flg|yn))?"

_LOG = {
    "user": [
        f"profile{_ID}", f"user{_ID}", f"({_PERSON}){_ID}s?",
        "user_pseudo_id|anonymous_id|distinct_id|amplitude_id|domain_userid|idvisitor|(client|player)_id",
        f"{_PERSON}|uid|reviewer_?id|cust_?(id|no)|(library_|loyalty_)?card_(no|number)",
        f"({_PERSON})_?name", f".*_({_PERSON}){_ID}", "(ユーザ|会員).*",
        f"(({_PERSON}|billing)_?)?(e_?mail|login)(_address|_billing)?",
    ],
    "stand_in_user": ["client|player|(device|cookie)_id|network_userid|users|visitors"],
    "item": [
        f"item{_ID}", f"({_THING}){_ID}s?", "iid|isbn(_?13)?|asin|stock_?code|rating_key|tconst|track_mbid",
        "((line_?)?item_|product_|variant_)?sku", f"(properties|event_properties|items)_({_THING}){_ID}",
        _THING, f"({_GROUP}){_ID}?", "(作品|商品|記事).*(id|番号|コード)", "spotify_track_uri",
        f"(line_?item|{_THING})_?(name|title)",
    ],
    "stand_in_item": [
        "full_title", "title|items|products", "(page_)?(urlpath|path|url|location)(?<!^location)|idaction_url"
    ],
    "not_a_person": [
        "(.*_)?(order|invoice|transaction|session|visit|basket|cart|receipt|ticket|event|request|store|shop"
        "|branch|warehouse|vendor|seller|supplier|country|city|region|device|channel|campaign|category|genre"
        f"|status|type|price|amount|total|quantity|qty|rating|score|duration|seconds|count|page){_ID}?",
        "name|id",
    ],
    "time": [
        "derived_tstamp", "(last_)?(view|watch|play|read|click|shown?|listen|rated|event).*",
        "time(stamp)?|ts|uts|(date|start|server|utc)_?time|start(ed)?(_at)?|date", "(date_)?created.*|order.*",
        ".*(_at|_on|_dt|_ts|_utc|time|date|stamp|日時?)",
    ],
    "other_time": [
        "(.*_)?(releas|birth|sign_?up|regist|first|previous|creation|updat|modif|added|publish|expir|export|load"
        "|ingest|etl|receiv|sent|upload|process|due|return|ship|paid|fulfil|cancel|air|end|stop)[a-z]*(_.*)?"
    ],
    "device": ["device(_(type|category|name|family))?|platform"],
    "position": ["position|pos|slot|rank"],
    "surface": ["surface|placement|shelf|rail|page|widget"],
    "event": ["event(_?(type|name|kind))?|(action|activity|interaction|feedback|behaviou?r)(_?(type|name))?"],
    "kind": ["(.*_)?(type|kind|status)|env(ironment)?"],
    "not_a_view": [
        f"{_IS}(trailer|teaser|preview|promo|ad|test|tester|qa|bot|internal|staff|synthetic|cancell?ed|refunded)"
        f"(_(account|user|profile|traffic|event|play|order))?{_FLAG}"
    ],
    "extra_kind": ["supplemental_video_type|extra_type"],
    "quantity": ["quantity|qty"],
    "rating": [
        "((user|star|my|review|book|movie)_)?(rating|stars?)(_value)?", "((user|review)_)?score|overall|vote|評価"
    ],
    "share_watched": [
        f"{_PLAYED}_{_SHARE}", f"{_SHARE}_({_PLAYED}|completed?)", f"(completion|progress)(_{_SHARE})?|視聴率",
    ],
    "time_watched": [
        f"{_PLAYED}_?(time|duration|length)(_{_UNIT})?", f"{_PLAYED}_{_UNIT}", f"({_UNIT}|time|duration)_{_PLAYED}",
        f"(position|progress)_{_UNIT}|seconds|視聴時間",
    ],
}  # fmt: skip

_TABLES = {
    "key": ["id|guid|uuid|key", f"({_THING}){_ID}", f"({_GROUP}){_ID}", f".*{_ID}", "url|link"],
    "snapshot": ["(snapshot|dump|export|as_of|extract)(ed)?(_(date|day|at|time))?", "dt|ds"],
    "title": [
        "title|headline", f"(primary|{_THING})_?(title|name)", "name", ".*title(_[a-z]{2})?",
        ".*_name|タイトル|作品名",
    ],
    "genre": ["genres?|listed_in", "categor(y|ies)(_l1)?|section|topics?|class|ジャンル"],
    "people": [
        "(.*_)?(casts?|actors?|directors?|producers?|writers?|authors?|artists?|creators?|hosts?)(_names?)?"
        "|stars|starring|出演者?|監督"
    ],
    "released": ["(premiere|release|production)d?(_(year|date|at|on))?", "(start_)?year|published"],
    "duration": ["(.*_)?(duration|runtime)(_.*)?|length|minutes"],
}  # fmt: skip

_RULES = {
    "available_from": [f"{_RIGHTS}_(starts?|from|begins?)(_.*)?", f"pub(lish(ed)?|lication)?{_WHEN}"],
    "available_until": [
        f"{_RIGHTS}_(ends?|until|till|to|through)(_.*)?", f"(.*_)?expir.*|(unpublish|takedown|leaving){_WHEN}",
    ],
    "gone_since": ["(deleted|removed|archived|withdrawn|discontinued)_(at|on|date)"],
    "start": [f"(.*_)?(from|starts?|begins?){_WHEN}"],
    "end": [f"(.*_)?(until|to|ends?){_WHEN}"],
    "gone": [
        f"{_IS}(bl[ao]cklist(ed)?|blocked|coming_soon|hidden|deleted|banned|excluded|removed|withdrawn|expired"
        "|discontinued|retired|unavailable|inactive|out_of_stock|sold_out|archived|draft|disabled|unpublished"
        f"|private|unlisted|embargoed|taken_down|trailer|test){_FLAG}"
    ],
    "here": [
        f"{_IS}(active|available|published|enabled|visible|live|in_?stock|listed|playable|streamable|public"
        f"|licensed|approved|on_?line|available_for_sale|recommendable){_FLAG}"
    ],
    "status": [
        "((publish(ing)?|publication|post|stock|item|product|content|title|listing|availability|workflow)_)?"
        "(status|state)|availability|visibility|lifecycle"
    ],
    "stock": [
        "(.*_)?(stock|inventory)(_(qty|quantity|count|level))?|(qty|quantity|units)_(available|on_hand)"
    ],
    "min_age": [
        "min(imum)?_age|required_age|age_?(rating|limit|restriction|certification|classification)",
        "(.*_)?(maturity(_(rating|level))?|certificat(e|ion)|mpaa?|pegi|esrb|fsk|usk|bbfc)(_rating)?",
        "(content|parental|official|tv)_(rating|guidance|guidelines?)|年齢制限",
    ],
    "maybe_min_age": ["rating|rated|cert|classification|audience|age(_(group|range))?"],
    "adult": [f"{_IS}(adults?(_only|_content)?|mature|nsfw|explicit|18_?plus|age_restricted){_FLAG}"],
    "kids": [
        f"({_IS}|for_|made_for_)(kids?|child(ren)?s?|minor|junior)(_(profile|mode|account|only|safe|flag))?"
    ],
    "max_rating": [
        "(max(imum)?|highest|allowed)_.*(rating|maturity|age|certificat(e|ion)).*|max_age",
        "(.*_)?(rating|maturity|age)_(limit|cap|ceiling|level|setting)|parental_.*|(maturity|content|age)_rating",
    ],
    "age": ["((user|profile|viewer)_)?age(_(years|band|group|range|bracket))?|年齢"],
    "series": [f"(tv_?)?(series|show|podcast){_ID}", "grandparent_rating_key", "parent_?(id|tconst|sku|asin)"],
    "maybe_series": [f"(tv_?)?(series|show|podcast)(_(name|title|slug))?|grandparent_title|program(me)?{_ID}"],
    "season": ["season(_?(number|num|no|nr|index))?|parent_(media_index|index_number)"],
    "episode": ["(episode|ep)_?(number|num|no|nr|index)|media_index|index_number", "episode(_code)?|ep"],
    "rights_region": [
        f"({_RIGHTS}|allowed|streaming|distribution)_(in_)?{_PLACE}|(available|licensed)_in|territor(y|ies)(_code)?"
    ],
    "region": ["(regions?|markets?|geos?)(_codes?)?"],
    "place": ["(.*_)?(region|territory|market)(_code)?", f"(.*_)?{_PLACE}"],
    "origin": ["(.*_)?(origin|production|made|filming|nationality|languages?|lang|locale|subtitles?|audio)(_.*)?"],
    "blocked_region": [f"(geo_?)?(blocked|excluded|restricted|banned|unavailable)_(in|{_PLACE})"],
    "offer": ["service_type|offer(_type)?|moneti[sz]ation(_type)?"],
    "offers": ["offers|entitlements|service_types"],
}  # fmt: skip

_PRIVATE = {
    "private": [
        "(.*_)?(id|key|guid|uuid|url|uri|link|slug|handle|image|thumbnail|poster|path|file|filename|folder|sku"
        "|barcode|hash|checksum|ip|address|comment|remark|memo|todo|review)s?",
        "(.*_)?(private|internal|confidential|secret|admin|staff|ops|qa|moderat[a-z]*|legal|password|token|my"
        "|e?_?mails?|phone|telephone|tel|mobile|fax|contacts?|owners?|uploader|curator|maintainer|submitter|assignee|manager|approver|reviewer"
        "|contract|deal|licen[cs]ors?|licen[cs]e|royalt(y|ies)|price|cost|fee|margin|revenue|budget|supplier"
        "|invoice|payment|billing|account|login|username|users?|viewers?|visitors?|customers?)(_.*)?",
        "(?!(tasting|flavou?r|liner|show|release|scent)_)(.*_)?notes?(_.*)?",
        "(?!(written|directed|produced|narrated|illustrated|performed|composed|hosted)_).*_(by|to)(_.*)?",
        ".*(created|updated|modified|edited|uploaded|approved|submitted).*",
        "(last_)?(editor|modifier|operator)(_name)?|.*(メモ|備考|担当|社内|電話|メール).*|notiz(en)?|bemerkung(en)?",
    ],
    "personal": [
        "(.*_)?([a-z]*name|zip|zip_?code|postcode|postal_code|street|city|gender|sex|birth[a-z]*|dob|ssn|passport"
        "|iban|card|income|salary|employer|religion|ethnicity|health|medical|diagnosis)(_.*)?|氏名|名前|住所"
    ],
    "description": ["(.*_)?(description|overview|synopsis|summary|plot|abstract|blurb|tagline|body|text)"],
}  # fmt: skip

PATTERNS = _LOG | _TABLES | _RULES | _PRIVATE


def snake_case(name: str) -> str:
    """RecBole writes a type after each name, as in `user_id:token`."""
    name = re.sub(r":(token|float)(_seq)?$", "", name)
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


def named(columns: Iterable[Column], *roles: str) -> list[Column]:
    """Return the columns whose names suggest one of the roles, the surest first."""
    names = {one: snake_case(one.name) for one in columns}
    patterns = (pattern for role in roles for pattern in PATTERNS[role])
    matches = (one for pattern in patterns for one, name in names.items() if re.fullmatch(pattern, name))
    return list(dict.fromkeys(matches))


def first_named(columns: Iterable[Column], *roles: str) -> str | None:
    return next((column.name for column in named(columns, *roles)), None)
