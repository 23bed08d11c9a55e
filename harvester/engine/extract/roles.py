"""What a page's own markup says a part of it is for."""

import re
from enum import IntEnum
from functools import lru_cache


class PartRole(IntEnum):
    """Where names disagree, the higher one wins."""

    NONE = 0
    BODY = 1
    ARTICLE = 2
    MAIN = 3
    PANEL = 4
    AUTHOR = 5
    HEADER = 6
    EXTRA = 7
    DETAILS = 8
    COMMENTS = 9
    SIDEBAR = 10
    ROTATING = 11
    CONTROL = 12
    NOTICE = 13
    NAVIGATION = 14
    FOOTER = 15
    ADVERT = 16


BY_TAG = {
    "article": PartRole.ARTICLE,
    "main": PartRole.MAIN,
    "header": PartRole.HEADER,
    "form": PartRole.EXTRA,
    "figcaption": PartRole.DETAILS,
    "aside": PartRole.SIDEBAR,
    "button": PartRole.CONTROL,
    "dialog": PartRole.NOTICE,
    "nav": PartRole.NAVIGATION,
    "footer": PartRole.FOOTER,
}
BY_ARIA_ROLE = {
    "main": PartRole.MAIN,
    "tabpanel": PartRole.PANEL,
    "banner": PartRole.HEADER,
    "complementary": PartRole.SIDEBAR,
    "contentinfo": PartRole.FOOTER,
    **dict.fromkeys(("dialog", "alertdialog"), PartRole.NOTICE),
    **dict.fromkeys(("navigation", "search", "menu", "menubar"), PartRole.NAVIGATION),
}

# Words of class names and ids. A hyphen joins two that must stand together, as one word or as two.
_NAMES = {
    PartRole.BODY: "article-body article-content article-text post-body post-content post-text entry-content entry-body"
    " story-body story-content story-text blog-content news-content news-body news-text message-body message-content"
    " comment-body comment-content comment-text cooked",
    PartRole.PANEL: "accordion collapse collapsible tab-pane tab-panel tab-content faq answer",
    PartRole.AUTHOR: "author",
    PartRole.HEADER: "header masthead top-bar",
    PartRole.EXTRA: "menu share sharing social promo subscribe subscription sign-up newsletter pagination pager toolbar"
    " skip tags filter filters facet facets toc feedback actions login search cta call-to-action btn buttons"
    " sharedaddy addtoany addthis sorting sort-by swatch swatches wishlist reactions attachments prev-next next-prev"
    " next-post prev-post previous-post back-to-top form wpcf7 gform optin opt-in print-link"
    " lightbox recent-posts latest-posts more-posts other-posts breaking-news",
    PartRole.DETAILS: "byline dateline meta caption credit credits signature author-box author-info author-bio"
    " author-card user-info user-details user-extras poster-info message-user post-profile last-edit last-edited"
    " avatar post-date entry-date publish-date published-date article-date posted-on post-info article-info entry-info"
    " read-time reading-time postmeta about-author message-attribution post-head user-title",
    PartRole.COMMENTS: "comment comments commentlist disqus respond reviews",
    PartRole.SIDEBAR: "side-bar sphinxsidebar aside rail",
    PartRole.ROTATING: "trending related relatedposts recommended recommendation recommendations popular most-read"
    " most-viewed most-shared read-next up-next more-stories more-from more-articles more-news also-like also-read"
    " also-bought also-viewed recirc recirculation outbrain taboola similar suggested upsell upsells cross-sell"
    " cross-sells recently-viewed",
    PartRole.CONTROL: "sr-only visually-hidden screen-reader tooltip headerlink",
    PartRole.NOTICE: "cookie-banner cookie-notice cookie-bar cookie-law cookie-popup cookie-message cookie-dialog"
    " consent gdpr onetrust modal popup mini-cart cart-drawer",
    PartRole.NAVIGATION: "nav navbar navheader navigation breadcrumb breadcrumbs main-menu mega-menu mobile-menu"
    " top-menu sub-menu dropdown-menu main-nav top-nav sub-nav side-nav mega-nav off-canvas crumbs",
    PartRole.FOOTER: "footer navfooter prefooter subfooter colophon",
    PartRole.ADVERT: "ad ads advert adverts advertisement advertisements advertising adsbygoogle ad-slot ad-unit ad-box"
    " ad-banner sponsored",
}
_BY_WORD = {name.replace("-", ""): role.value for role, names in _NAMES.items() for name in names.split()}
_TELLING_WORDS = frozenset(_BY_WORD) | {name.split("-")[0] for names in _NAMES.values() for name in names.split()}
# Not next to a digit: the hashes in generated names spell "ad" and the like by chance.
_WORDS = re.compile(r"(?:[A-Z]|(?<![a-z0-9]))[a-z]++(?![0-9]+[a-zA-Z0-9])")
# Such a name tells of the layout around an element, of a topic, or of a variant.
_SAYS_NOTHING = re.compile(r"(?:^|[-_])(?:has|with|without|no|not|is|tag|category|topic)[-_]|--")
# What a user wrote, though "message-user" names the box with that user's details.
_USERS_WORDS = re.compile(r"user-?content", re.IGNORECASE)
_LONGEST_MEANINGFUL_ID = 3
# With only these words beside it, "ad" can mean nothing else.
_AD_SLOT_WORD = re.compile(
    "ads?|container|wrapper|wrap|holder|placeholder|block|unit|slot|box|banner|label|text|top|bottom|left|right|side"
    "|sidebar|header|footer|inline|content|article|page|section|area|zone|space|widget|native|mobile|desktop|sticky"
    "|leaderboard|billboard|google|dfp|gpt|js|c"
)


def role_of_name(name: str) -> int:
    """Return the role that a class or an id names, or 0."""
    if ":" in name or "[" in name:
        return 0  # A style.
    spaced = name.replace("_", " ").replace("-", " ") if name.islower() else " ".join(_WORDS.findall(name)).lower()
    words = spaced.split()
    if _TELLING_WORDS.isdisjoint(words):
        return 0
    role = 0
    before = ""
    for word in words:
        if word in _BY_WORD or before + word in _BY_WORD:
            role = max(role, _BY_WORD.get(word, 0), _BY_WORD.get(before + word, 0))
        before = word
    if role == PartRole.DETAILS and _USERS_WORDS.search(name):
        return PartRole.BODY.value
    return 0 if role and _SAYS_NOTHING.search(name) else role


@lru_cache(maxsize=16_384)
def role_of_id(element_id: str) -> int:
    """Return the role that an id names, or 0.

    A long id is usually made from a heading, and says what the part is about, not what it is.
    """
    return role_of_name(element_id) if element_id.count("-") + element_id.count("_") < _LONGEST_MEANINGFUL_ID else 0


@lru_cache(maxsize=1024)
def may_name_no_advert(names: str) -> bool:
    """Tell whether classes speak of adverts only by an "ad" or "ads" among strange words, as an acronym would."""
    telling = [name for name in names.split() if role_of_name(name) == PartRole.ADVERT]
    for name in telling:
        words = {word.lower() for word in _WORDS.findall(name)}
        if words.isdisjoint(("ad", "ads")) or all(map(_AD_SLOT_WORD.fullmatch, words)):
            return False
    return bool(telling)
