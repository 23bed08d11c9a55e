import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from harvester.engine.urls import InvalidUrl, lists, normalise_url
from harvester.engine.urls.lists import read_url_file, read_url_list, write_url_list

A, B = CLEAN = ["https://example.org/news", "https://example.com/a?b=1"]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n",
        f"\ufeff  {A}  \r\n\r\n\t{B}\r\n",
        f"{A}\r{B}",
        "example.org/news\nEXAMPLE.com/a?b=1",
        f"HTTPS://Example.org/news#top\n{B}&utm_source=mail\n{A}",
        f"{A}; {B}",
        f"{A};{B}",
        f"{A},{B}",
        f"{A} {B}",
        f"{A};\n{B};",
        f"{A},,\n{B},,\n,,",
        f'"{A}"\n"{B}"',
        f"- <{A}>\n- <{B}>",
        f"1. {A}\n2. {B}",
        f"# sources\n{A}\n# more\n{B}",
        f"URL\n{A}\n{B}",
        f"```csv\n{A}\n{B}\n```",
        f"Pages of example.org\n\nurl\n{A}\n{B}",
        f"sources.csv\n{A}\n{B}",
        f"Name,URL,Notes\nOne,{A},x\nTwo,{B},",
        f"sep=;\nName;URL\nOne;{A}\n;\nTwo;{B}",
        f"Our sources,,\n\nURL,Desk,Count\n{A},energy,1\n{B},water,2",
        f'#,Link,Notes\n1,{A},"two\nlines"\n2,{B},"see https://example.net, too"',
        f"site\turl\nexample.org\t{A}\nexample.com\t{B}",
        f"URL,Found on\n{A},https://example.net/\n{B},https://example.net/",
        f"One|{A}\nTwo|{B}",
        f"{A},energy\n{B},water",
        *(
            f"{A}{separator}{B}"
            for separator in ("、", "，", "；", "｜", "、 ", "\u3000", "، ", "؛", "・", "\u2028", " and ")
        ),
        *(
            f"{bullet}{A}\n{bullet}{B}"
            for bullet in ("•", "• ", "・", "①", "1)", "1.", "1、", "#1 ", "- [x] ", "→ ", "URL:")
        ),
        *(f"{bullet}example.org/news\n{bullet}example.com/a?b=1" for bullet in ("- ", "-", "•", "1. ", "Site: ")),
        *(
            f"{left}{A}{right}\n{left}{B}{right}"
            for left, right in ("()", "[]", "「」", "«»", "„“", "``", "''", ("**", "**"))
        ),
        "example.org/news,example.com/a?b=1",
        f"{A}, example.com/a?b=1",
        f"{A}。\n{B}、",
        f"\u200f{A}\u200e\nhttps://exam\u00adple.com/\u200ba?b=1",
        f'- [The news, daily]({A}): all of it\n- [https://example.net/]({B} "Prices")',
        f"[One]({A}), [Two]({B}).",
        f"| Name | Link |\n| --- | --- |\n| One | [news]({A}) |\n| Two | <{B}> |",
        f'<a href="{A}">One</a>\n<li><a class="x" href="{B}">Two</a></li>',
        f'["{A}", "{B}"]',
        f"Please watch {A}.\nAnd the prices (at {B}).",
        f"{A}: the latest\n{B} # Annual Report",
        f"Example.org {A}\n{B} - Amazon.com",
        f"{A}\n---\n{B}",
        f"Name,URL\nBoth,{A}、{B}",
        f'"{A} {B}"',
        f"{A} The news page\n{B} - prices/index.html",
        f'<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><DT><A HREF="{A}">One</A>\n<DT><A HREF="{B}">Two</A></DL>',
    ],
)
def test_list_as_people_write_it_reads_like_a_clean_one(text):
    found = read_url_list(text)
    assert (found.urls, found.problems) == (CLEAN, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_file_reads_the_same_in_any_encoding(encoding):
    found = read_url_file("Größe der Straße;Adresse\nBücher für später;https://example.org/bücher\n".encode(encoding))
    assert found.urls == ["https://example.org/b%C3%BCcher"]


@pytest.mark.parametrize(
    "urls",
    [
        ["https://example.org/wiki/Washington,_D.C."],
        ["https://example.org/a;jsessionid=1", "https://example.org/b;jsessionid=2"],
        ["https://example.org/?ids=1,2", "https://example.org/?ids=3,4"],
        [A, B, "https://example.org/map/@52.1,4.3"],
        ["https://example.org/wiki/Mercury_(planet)", "https://example.org/wiki/Yahoo!"],
        ["https://example.org/?sites=a.com,b.com", "https://example.org/?f[a]=1", "https://example.org/@me"],
        ["https://archive.example/2020/https://example.org/"],
    ],
)
def test_separators_inside_addresses_stay(urls):
    assert read_url_list("\n".join(urls)).urls == urls


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"{A}\n\nnot an address\n{B}", "Line 3: “not an address” is not a valid web address."),
        (f"htp://example.org\n{A}", "Line 1: “htp://example.org” must start with http:// or https://."),
        (f"{A}\nfile:///etc/hosts", "Line 2: “file:///etc/hosts” must start with"),
        (f"{A}\nhttp://", "Line 2:"),
        ("http://bad host", "Line 1: “http://bad host” has a space"),
        ("https://example.org/annual report", "has a space"),
        ("https://example.org/Annual Report", "Line 1: “https://example.org/Annual Report” has a space"),
        ("- https://example.org/Annual Report", "has a space"),
        ("Ours: https://example.org/annual report", "has a space"),
        ("https://example.org/Report (final)", "has a space"),
        ("https://example.org/Annual Report.final", "has a space"),
        ("https://example.org/report - final.pdf", "has a space"),
        ("https://example.org/report, final draft.pdf", "has a space"),
        ("https://example.org/wiki/Washington, D.C.", "has a space"),
        ("https://example.org /news", "has a space"),
        (f"{A} energy,water\n{B} a,b", "Line 2: “https://example.com/a?b=1 a” has a space"),
        (f"Name,URL\nOne,{A} check weekly", "Line 2: “https://example.org/news check weekly” has a space"),
        (f"{A}，新闻", "has “，” in an address"),
        (f"详见{A}获取", "does not show where its address ends"),
        (f"{A}.", "has “.” at the end of an address"),
        ("https://example.org/a-long-na…", "cut short"),
        (f"{A}{B}", "one address or several"),
        (f"https://example.org/?pages={A},{B}", "one address or several"),
        (f"example,org/news\n{B}", "Line 1: “example,org/news” is not a valid"),
        (f"Name,URL\nOne,exampleorg\nTwo,{B}", "Line 2: “exampleorg” is not a valid"),
        ("Name,URL\nOne,https://example.org/?ids=1,2", "Line 2: “One,https://example.org/?ids=1,2” has too many cells"),
        (f"{A}\n2027", "Line 2: “2027” is not"),
        ("https://example.org/my report.pdf", "Line 1: “https://example.org/my report.pdf” has a space"),
        ("https://me:secret@example.org/", "Line 1: “https://…@example.org/” holds a user name or password"),
        (f"Name,URL\nOne,{A}\nTwo,", "Line 3: “Two” has no address."),
        (f"Old link,New link\n{A},{B}", "“Old link” and “New link” all hold addresses"),
        ("https://example.org/a,1\nhttps://example.org/b,2", "unclear whether “,” separates columns"),
        (f"https://example.org/{'a' * 3000}", "longer than 2,048 characters"),
    ],
)
def test_what_cannot_be_used_is_reported_with_its_cause(text, problem):
    assert problem in " ".join(read_url_list(text).problems)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ('"https://example.org/Annual Report"', "https://example.org/Annual Report"),
        ("Name,URL\nOne,https://example.org/Annual Report.pdf", "https://example.org/Annual Report.pdf"),
        ("https://example.org/ energy,water", "https://example.org/"),
        ("Maps, March\nhttps://example.org/map/@52.1,4.3", "https://example.org/map/@52.1,4.3"),
        ('https://example.org/?q="news"', "https://example.org/?q=%22news%22"),
        ("https://example.org/a.html.", "https://example.org/a.html"),
        ("https://example.org/a.html，新闻", "https://example.org/a.html"),
        ("https://example.org/wiki/雨、逃げ出した後", "https://example.org/wiki/雨、逃げ出した後"),
        ("[Mercury](https://example.org/Mercury_(planet))", "https://example.org/Mercury_(planet)"),
    ],
)
def test_address_ends_where_the_line_shows(text, url):
    found = read_url_list(text)
    assert (found.urls, found.problems) == ([normalise_url(url)], [])


def test_lines_that_are_passed_over_are_named():
    assert read_url_list(f"Our sources\n{A}\n# more\n# {B}").headings == [f"# {B}", "Our sources"]
    assert read_url_list(f'<DL><A HREF="{A}">One</A><A HREF="ftp://example.org/">Two</A>').headings == [
        "ftp://example.org/"
    ]


def test_one_line_may_hold_a_long_list():
    urls = [f"{A}/{number}" for number in range(6000)]
    assert read_url_list("、".join(urls)).urls == urls


def test_decomposed_letters_name_the_same_page():
    assert read_url_list("https://example.org/bu\u0308cher").urls == ["https://example.org/b%C3%BCcher"]


def test_binary_file_is_refused():
    assert "not a text file" in read_url_file(b"PK\x03\x04\x00\x00", "list.xlsx").problems[0]


def test_list_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(lists, "MAX_URLS", 3)
    assert "at most 3" in read_url_list("\n".join(f"{A}/{n}" for n in range(5))).problems[0]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("192.0.2.1", "http://192.0.2.1/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("https://example.org:443/a/../b", "https://example.org/b"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
        ("https://example.org/#/inbox", "https://example.org/#/inbox"),
    ],
)
def test_address_has_one_spelling(typed, kept):
    assert normalise_url(typed) == kept


PIECES = st.sampled_from([*"ab1,;|=?/'\"%#! .:()[]*`、", "https://", "www.", "a.com/", "[a](b)", ".pdf"])


@given(st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=1, max_size=5))
def test_saved_list_reads_back_unchanged(paths):
    urls = list(dict.fromkeys(normalise_url(f"https://example.org/{path}") for path in paths))
    found = read_url_list(write_url_list(urls))
    assert (found.urls, found.problems) == (urls, [])


@given(st.lists(st.sampled_from([A, "example.org", ",", ";", "\t", '"', "\n", "\r", " ", "url", "\x00", "#", "1"])))
@example(['|"example.org\r\x1c\n'])
def test_any_text_gives_addresses_or_problems(pieces):
    for url in read_url_list("".join(pieces)).urls:
        assert normalise_url(url) == url


@pytest.mark.parametrize(
    "typed", ["", "news", "http://a b/", "http://example..org", "javascript:alert(1)", "/path", "1.5"]
)
def test_malformed_address_is_refused(typed):
    with pytest.raises(InvalidUrl):
        normalise_url(typed)
