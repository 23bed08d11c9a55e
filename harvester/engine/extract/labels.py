"""The words with which pages label adverts and boxes of other pages, in the major languages."""

import re
from functools import lru_cache

from harvester.engine.extract.roles import PartRole

_AD_LABEL = re.compile(
    r"(?:ads?|advert(?:isement|ising)?s?|sponsored(?: (?:content|links?|post))?|promoted|paid (?:content|post)"
    r"|anzeige|werbung|publicité|publicidad|publicidade|pubblicità|advertentie|reklama?|annons|реклама|إعلان"
    r"|[广廣]告|広告|スポンサー(?:ド)?リンク|광고)\W*",
)
_ROTATING_HEADING = re.compile(
    r"(?:related|trending|(?:now |what.s )(?:trending|hot|popular)|popular|recommended|suggested|similar|random"
    r"|most[ -](?:read|popular|viewed|shared|commented|watched|discussed|e-?mailed)|top (?:stories|reads|picks|posts)"
    r"|you (?:may|might|will) (?:also )?(?:like|enjoy|love|be interested)|(?:customers|people|readers|others) (?:also"
    r"|are)"
    r"|more (?:from|stories|like this|to (?:read|explore))|read (?:next|also)|also (?:read|on)|up next|don.t miss"
    r"|editor.?s.? (?:picks?|choice)|recently viewed|around the web|in case you missed"
    r"|meist ?gelesen|beliebt|ähnliche|mehr zum thema|(?:das könnte|lesen) sie auch|auch interessant|im trend"
    r"|les plus (?:lus|populaires)|à lire aussi|lire aussi|sur le même (?:sujet|thème)|articles similaires|tendances"
    r"|lo más (?:leído|visto)|más leíd[oa]s|te puede interesar|(?:noticias|artículos) relacionad|tendencias"
    r"|mais lid[oa]s|leia também|veja também|(?:i )?più lett[ie]|leggi anche|articoli correlati|meest gelezen|lees ook"
    r"|najczęściej czytane|zobacz też|mest läst|самое читаемое|популярн|читайте также|çok okunan|الأكثر قراءة"
    r"|热门|熱門|相关(?:文章|新闻|阅读|推荐)|猜你喜欢|人気|関連記事|おすすめ|ランキング|인기|많이 본|관련 ?기사)",
)


@lru_cache(maxsize=16_384)
def label_in(text: str) -> int:
    """Return the role that a short text gives to what stands under it, or 0."""
    text = text.lower().lstrip("-–—[( ")
    if not text[:1].isalpha():
        return 0
    if _ROTATING_HEADING.match(text):
        return PartRole.ROTATING
    if _AD_LABEL.fullmatch(text):
        return PartRole.ADVERT
    return 0
