"""Recognises answers that stand in the page's place: captchas, bot notices, sign-in pages and error pages.

Neither shortness nor a word proves one. It takes little text together with something that speaks to the visitor.
"""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from harvester.engine.extract.sign_in_pages import is_long_sign_in_page, is_short_sign_in_page
from harvester.engine.failures import Cause
from harvester.engine.urls.sign_in import asks_for_sign_in_page

LONGEST_BLOCK_PAGE = 1500

_FIELDS = 'textarea,select,input:not([type="hidden" i],[type="submit" i],[type="checkbox" i],[type="search" i])'
_WIDGET = re.compile(
    rb"captcha|cf-turnstile|cf[-_]chl|cf-browser-verification|challenge-(?:form|platform|running)|_incapsula_resource"
    rb"|awswaf|anubis_challenge|ddos-guard|geetest"
)
# A script alone may be on every page of a site.
_WIDGET_ELEMENT = (
    'body :not(script):is([class*="captcha" i],[id*="captcha" i],[name*="captcha" i],[src*="captcha" i],'
    '[class*="turnstile"],[id*="challenge-"],[src*="_Incapsula_"])'
)
_CHALLENGE = re.compile(
    r"(?:verify(?:ing)?|confirm|prove|make sure|check(?:ing)?|show us)(?: that| if| whether)? you(?:.re| are)"
    r" (?:(?:a |an )?(?:real )?(?:human|person)|not (?:a |an )?(?:ro)?bot)|are you (?:a |an )?(?:human|robot|bot)\?"
    r"|checking (?:your browser|if the site connection)|(?:unusual|suspicious|automated) (?:traffic|activity|requests)"
    r" (?:coming )?from your|enable (?:javascript|js) and (?:cookies|disable)|complete the (?:security check|captcha"
    r"|challenge)"
    r"|(?:you have|you.ve|your (?:request|access|ip(?: address)?) (?:has|was)) (?:been )?(?:temporarily )?(?:blocked"
    r"|denied|banned)"
    r"|requested url was rejected|request unsuccessful\. incapsula|press (?:&|and) hold|think you (?:were|are"
    r"|might be) a (?:ro)?bot"
    r"|you don.t have permission to access|(?:enter|type) the characters (?:you see|shown|in the)|i.m not a robot"
    r"|(?:this|the) (?:request|page|site|website|url) (?:has been|was|is) blocked|solve (?:the|this) (?:captcha|puzzle)"
    r"|dass sie (?:ein mensch|kein (?:ro)?bot(?:er)?) sind|vous (?:êtes (?:un )?humain|n.êtes pas un robot)"
    r"|que (?:eres|es) (?:un )?humano|que no (?:eres|es) un robot|você (?:é humano|não é um robô)|non sei un robot"
    r"|вы не робот|请完成(?:安全)?验证|ロボットではありません|로봇이 아닙니다"
)
_BLOCK_PAGE_TITLE = re.compile(
    r"just a moment|one (?:more step|moment,? please)|attention required|access (?:denied|blocked|restricted)|forbidden"
    r"|access to this page has been denied|(?:request |web page |website |site )?(?:blocked|rejected)|robot or human"
    r"|(?:security|browser|bot|robot|human) (?:check|checkpoint|verification)|verification required|captcha"
    r"|pardon our interruption|bot detected|too many requests|ddos.guard|zugriff verweigert|accès refusé"
    r"|acceso denegado",
    re.IGNORECASE,
)
_ABOUT_THE_REQUEST = re.compile(
    r"(?:ray|support|incident|reference|request|event|block) ?(?:id|#|number)|your (?:ip|browser|request|network)"
    r"|firewall|(?:security|access|usage) (?:policy|service|rule)|administrator|automated|\bbots?\b|try again",
    re.IGNORECASE,
)
_ERROR_TITLE = re.compile(
    r"(?:(?:http |error )*(?P<status>[45]\d\d)\W*)?(?:error\W*)?(?:(?P<missing>(?:page |file )?not found)"
    r"|internal server error|service (?:temporarily )?unavailable|bad gateway|gateway time-?out|application error"
    r"|(?:a |an )?(?:server |unexpected |database )?error(?: (?:has )?occurred)?|something went wrong"
    r"|error establishing a database connection|(?:site |website )?(?:down for|under) maintenance)",
    re.IGNORECASE,
)
_FIREWALL_ADDRESS = re.compile(
    r"block(?:ed|page)?\b|denied|firewall|\bwaf\b|captcha|challenge|/sorry\b|\bconsent\.", re.I
)
_QUOTED = re.compile(r'["“„«‘][^"“”„«»]{0,200}["”“»’]')


@dataclass(frozen=True)
class BlockPage:
    cause: Cause
    what: str
    is_sign_in: bool = False


_SIGN_IN_PAGE = BlockPage(Cause.BLOCKED, "a sign-in page", is_sign_in=True)


@dataclass(frozen=True)
class Arrival:
    """What was asked for, and where that led."""

    url: str
    asked_for: str
    has_login: bool

    @property
    def wants_sign_in_page(self) -> bool:
        return asks_for_sign_in_page(self.asked_for, has_login=self.has_login)


def find_long_block_page(tree: LexborHTMLParser, headings: list[str], arrival: Arrival) -> BlockPage | None:
    """Judge a page with more than `LONGEST_BLOCK_PAGE` of text. Only a sign-in page may be so long, with its terms."""
    is_sign_in = is_long_sign_in_page(tree, _names(headings), url=arrival.url, asked_for=arrival.asked_for)
    if is_sign_in and not arrival.wants_sign_in_page:
        return _SIGN_IN_PAGE
    return None


def find_block_page(tree: LexborHTMLParser, headings: list[str], text: str, arrival: Arrival) -> BlockPage | None:
    """Return the block page that this page is, if it is one.

    `text` is all but the page's furniture, and `headings` are its title and first heading.
    """
    if len(text) > LONGEST_BLOCK_PAGE:
        return find_long_block_page(tree, headings, arrival)
    names = _names(headings)
    is_sign_in = is_short_sign_in_page(tree, names, text, url=arrival.url, asked_for=arrival.asked_for)
    if is_sign_in and not arrival.wants_sign_in_page:
        return _SIGN_IN_PAGE
    refusal = _find_refusal(tree, headings=headings, names=names, text=text, arrival=arrival)
    return refusal or _find_error_page(names, text)


def _find_refusal(
    tree: LexborHTMLParser, *, headings: list[str], names: list[str], text: str, arrival: Arrival
) -> BlockPage | None:
    """Return the captcha or the notice that turns visitors away, if the page is one."""
    said = _QUOTED.sub("", f"{' '.join(headings)}\n{text}")
    has_title = any(map(_BLOCK_PAGE_TITLE.fullmatch, names))
    is_redirected = _was_led_to_firewall(arrival)
    challenges = any(map(_is_addressed_to_us, said.split("\n")))
    is_bare = len(text) < (400 if challenges or is_redirected else 60)
    is_suspect = has_title or is_redirected or challenges or is_bare
    if not is_suspect:
        return None
    # A form with more fields is protected by its captcha, and not replaced by it.
    is_form = len(tree.css(_FIELDS)) > 1
    has_widget = not is_form and bool(_WIDGET.search(tree.raw_html.lower()))
    signs = [has_title, is_redirected, challenges and not is_form]
    support = [has_widget, bool(_ABOUT_THE_REQUEST.search(said)), is_bare]
    has_enough_signs = any(signs) and (signs + support).count(True) >= 2
    is_only_widget = is_bare and has_widget and tree.css_first(_WIDGET_ELEMENT) is not None
    if has_enough_signs or is_only_widget:
        return BlockPage(Cause.BLOCKED, "a captcha" if has_widget else "a notice that turns visitors away")
    return None


def _was_led_to_firewall(arrival: Arrival) -> bool:
    if arrival.url.partition("?")[0] == arrival.asked_for.partition("?")[0]:
        return False
    return bool(_FIREWALL_ADDRESS.search(arrival.url)) and not _FIREWALL_ADDRESS.search(arrival.asked_for)


def _find_error_page(names: list[str], text: str) -> BlockPage | None:
    error = next(filter(None, map(_ERROR_TITLE.fullmatch, names)), None)
    if error is None:
        return None
    if len(text) >= 400 or not _ERROR_TITLE.search(text):
        return None
    cause = Cause.NOT_FOUND if error["missing"] else Cause.SERVER_ERROR
    return BlockPage(cause, f"an error page (“{error[0]}”)")


def _names(headings: list[str]) -> list[str]:
    return [part.strip(" .…!?:") for heading in headings for part in re.split(r" [|·–—-] |: ", heading)]


def _is_addressed_to_us(line: str) -> bool:
    """Tell whether a line challenges the visitor.

    An instruction opens its sentence. A report on one comes in the middle of another.
    """
    for sentence in re.split(r"[.!] ", line.lower()):
        match = _CHALLENGE.search(sentence[:100])
        if match and match.start() < 40:
            return True
    return False
