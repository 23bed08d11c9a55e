from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvester.engine.ads import ad_blocker
from harvester.engine.extract import extract_html
from harvester.engine.extract.metadata import Metadata
from harvester.engine.extract.reading import read_html
from harvester.engine.settings.options import Options

URL = "https://example.org/page"
PROSE = "The council met on Monday, and after a long debate it agreed to put the matter off until spring. " * 3
LINKS = "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(5))


def read(html, **options):
    return extract_html(html, URL, Options(**options), ad_blocker())


def test_headings_lists_tables_links_and_code_are_kept():
    html = """<main><h1>Title</h1><p>One <a href=/x>link</a>.<br>Two</p><ul><li>A<li><p>B</p></ul>
    <table><tr><th>Town<th>Then<th>Now<tr><td><p>Ayr<td><td>19</table><pre>if a:\n    b()</pre></main>"""
    assert read(html).text == "Title\nOne link.\nTwo\nA\nB\nTown\tThen\tNow\nAyr\t\t19\nif a:\n    b()"


@pytest.mark.parametrize(
    "boilerplate",
    [
        f"<nav><ul>{LINKS}</ul></nav>",
        f'<div class="siteNavigation"><ul>{LINKS}</ul></div>',
        "<header><a href=/>The Paper</a> Since 1900</header>",
        "<aside><p>About us: a small paper.</p></aside>",
        '<div id="cookie-banner">We use cookies.</div>',
        '<div class="share-tools">Share this</div>',
        f"<div><h3>Most read</h3><ul>{LINKS}</ul></div>",
        '<div id="comments"><p>First!</p></div>',
        "<p hidden>Token</p><script>code()</script><noscript>Enable scripts</noscript>",
        "<p>© 2027 The Paper</p>",
    ],
)
def test_boilerplate_is_left_out(boilerplate):
    assert read(f"{boilerplate}<div><p>{PROSE}</p></div>").text == PROSE.strip()


@pytest.mark.parametrize(
    "wrapper", ["nav", "form", "div class=footer", 'div class="page has-sidebar"', "div class=ad-container"]
)
def test_content_inside_a_misnamed_wrapper_is_kept(wrapper):
    assert PROSE.strip() in read(f"<{wrapper}><h1>Title</h1><p>{PROSE}</p><p>More. {PROSE}</p>").text


def test_listing_keeps_its_links_and_a_menu_its_dishes():
    assert read(f"<h1>Notices</h1><ul>{LINKS}</ul>").text.count("Section") == 5
    assert (
        "Soup £4"
        in read("<h1>Lunch</h1><div class=menu><p>Soup £4</p><p>Pie £9</p><p>Tart £5</p><p>Tea £2</p></div>").text
    )


def test_thread_keeps_every_post_and_not_the_ranks():
    posts = "".join(
        f"<article><div>Rank {n}</div><div class=post-body>Post {n}. {PROSE}</div></article>" for n in range(3)
    )
    text = read(f"<h1>Thread</h1>{posts}").text
    assert text.count("Post ") == 3 and "Rank" not in text


def test_content_that_is_sent_hidden_for_a_script_to_uncover_is_read():
    assert PROSE.strip() in read(f"<nav>Menu</nav><div hidden><p>{PROSE}</p><p>More. {PROSE}</p></div>").text


@pytest.mark.parametrize(
    "html",
    [
        '<html lang=de-AT><title> The  title </title><meta name=author content="The Desk">'
        '<meta property="article:published_time" content="2027-01-02T10:00:00Z"><p>Text',
        '<meta property=og:locale content=de_AT><meta property=og:title content="The title"><script'
        ' type="application/ld+json">'
        '{"@graph": [{"author": [{"name": "The Desk"}], "datePublished": "2027-01-02"}]}</script><p>Text',
        "<html lang=de-AT><article><svg><title>Icon</title></svg><h1>The title</h1><p class=byline>By The Desk | "
        "<time datetime=2027-01-02>Saturday</time></p><p>Text</article>",
    ],
)
def test_title_author_date_and_language_are_found(html):
    assert read(html).metadata == Metadata("The title", "The Desk", date(2027, 1, 2), "de-AT")


def test_line_endings_do_not_matter():
    html = "<p>One\ntwo</p>\n<pre>a\n  b\n</pre>"
    assert read(html) == read(html.replace("\n", "\r\n")) == read(html.replace("\n", "\r"))


def test_spanning_cells_cannot_blow_a_page_up():
    html = "<table><tr>" + f"<td rowspan=0>{'word ' * 70}" * 90 + "<tr><td>1" * 2000
    assert len(read(html).text) < 1_000_000


def test_very_deep_page_is_read():
    assert read("<div>" * 5000 + "Deep text.").text == "Deep text."


TAGS = [
    "p",
    "div",
    "nav",
    "main",
    "h1",
    "tr",
    "td",
    "table",
    "pre",
    "a href=x",
    "aside",
    "div class=ad",
    "button",
    "br",
]


@given(
    st.lists(
        st.sampled_from(
            [*(f"<{tag}>" for tag in TAGS), "</div>", "</p>", "</nav>", " ", "\xa0", "Text ", "Related", PROSE]
        )
    )
)
def test_any_markup_reads_the_same_in_detail_as_quickly(pieces):
    html = "".join(pieces)
    in_detail = read_html(html, URL, Options(), ad_blocker(), in_detail=True)
    assert read(html).text == "\n".join(block.text for block in in_detail.kept())
