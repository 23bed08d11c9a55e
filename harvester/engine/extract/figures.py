"""Dates, times and amounts as pages write them."""

import re


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# Not \b: in Chinese and Japanese a word's neighbours are letters too.
START = r"(?<![a-zà-ɏа-яё])"
END = r"(?![a-zà-ɏа-яё])"

DATE_WORDS = (
    r"jan(?:uary?)?|feb(?:ruary?)?|m[aä]r(?:ch|z)?|apr(?:il)?|ma[iy]|ju[nl][eiy]?|aug(?:ust)?|sep(?:t|tember)?|o[ck]t(?:ober)?"
    r"|nov(?:ember)?|de[cz](?:ember)?|janvier|février|mars|avril|juin|juillet|août|(?:septem|octo|novem|décem)bre"
    r"|enero|febrero|marzo|abril|mayo|ju[nl]io|agosto|(?:septiem|octu|noviem|diciem)bre"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|[ap]\.?m\.?|utc|gmt|[cem][ed]?[sd]?t|p[sd]t|uhr"
)
# Dates, times, amounts and identifiers: the part of a stamp that moves.
FIGURES = pattern(rf"(?:(?:[a-z_-]*+\d[\w-]*|{START}(?:{DATE_WORDS}){END})[\s,.:/+]*)+")
HAS_CLOCK = re.compile(r"\d:\d\d")
HAS_DATE = pattern(rf"\d+[-/.年]\d+[-/.月]\d+|{START}(?:{DATE_WORDS}){END}")
