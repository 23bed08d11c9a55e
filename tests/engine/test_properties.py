"""Whatever is given, our parsers answer or refuse with a reason. `--hypothesis-profile fuzz` tries much more."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from hypothesis import example, given
from hypothesis import strategies as st

from harvester.engine.ads import ad_blocker
from harvester.engine.compare import Source, compare
from harvester.engine.extract import extract
from harvester.engine.options import Options
from harvester.engine.patterns import matches
from harvester.engine.response import Response
from harvester.engine.urls import InvalidUrl, normalise_url
from projects.schemas import parse_duration
from scheduling.inference import Inference
from scheduling.monitoring.history import date_in_name


def pieces(*parts, size=12):
    return st.lists(st.sampled_from(parts) | st.text(max_size=3), max_size=size).map("".join)


@given(st.tuples(*[st.integers(0, 999)] * 4))
def test_duration_is_the_sum_of_its_parts(counts):
    days, hours, minutes, seconds = counts
    written = f"{days}d{hours}h{minutes}m{seconds}s"
    assert parse_duration(written) == timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


@given(pieces(*"0123456789dhms-. ", "٣"))
def test_any_text_is_a_duration_or_is_refused_with_a_reason(text):
    try:
        assert timedelta() <= parse_duration(text) <= timedelta(days=3650)
    except ValueError as error:
        assert str(error).startswith("must be")


@given(pieces(*"ab/*.[]?(+\\"), pieces(*"ab/.[]?(+"))
def test_only_the_star_is_special_in_a_pattern(pattern, path):
    pattern, url = f"https://example.org/{pattern}", f"https://example.org/{path}"
    plain = ".*".join(map(re.escape, pattern.strip().split("*")))
    assert "%" in url or matches(pattern, url) == bool(re.fullmatch(plain, url, re.IGNORECASE | re.DOTALL))


@given(pieces("http://", "https://", "example.org", "[::1]", *"/:?#@%.\\", "utm_a=1", "2027-03-01", "&"))
@example("http://example.org/??utm_a=1")
def test_address_has_one_spelling(text):
    with suppress(InvalidUrl):
        url = normalise_url(text)
        assert normalise_url(url) == url and (date_in_name(url) is None or re.search(r"\d", url))


TAGS = [
    "p",
    "div",
    "main",
    "article",
    "nav",
    "footer",
    "h1",
    "h2",
    "table",
    "tr",
    "td",
    "pre",
    "a href=x.pdf",
    "b",
    "li",
    "button",
    "svg",
    "select",
    "frameset",
]
NAMED = [
    "<div class=ad>",
    "<div class=sidebar>",
    "<p hidden>",
    "<br>",
    "<!--",
    "-->",
    "<img src=x>",
    "<script>",
    "&#0;",
]
WORDS = [
    "Related",
    "Advertisement",
    "3 hours ago",
    "© 2027",
    "A sentence that is long enough to count as prose on any page. ",
]
HTML = pieces(*(f"<{tag}>" for tag in TAGS), *(f"</{tag.split()[0]}>" for tag in TAGS), *NAMED, *WORDS, size=40)


@given(HTML, HTML, st.booleans())
def test_any_page_is_read_and_compared_and_never_differs_from_itself(html, other, full_page):
    options, ads = Options(full_page=full_page), ad_blocker()
    first, second = (
        Source(Response("https://example.org/", 200, [("Content-Type", "text/html")], each.encode()), options)
        for each in (html, other)
    )
    content, comparison = extract(first.response, options, ads), compare(first, second, ads)
    assert "\x00" not in content.text and not compare(first, first, ads).edits
    assert bool(comparison.excerpt()) == bool(comparison.edits)


MOMENTS = st.datetimes(datetime(1900, 1, 1), datetime(9000, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
PERIODS = st.sampled_from([1, 2, 5, 12, 24, 168, 730.5]).map(lambda hours: timedelta(hours=hours))


@given(
    MOMENTS,
    PERIODS,
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from([0, 0.01, 0.1, 0.5])), min_size=5, max_size=60),
)
def test_any_deadline_lies_after_the_last_delivery(start, period, places):
    inference = Inference(start + period * (slot + lag) for slot, lag in places)
    assert inference.summary and (inference.condition is None) == (inference.cadence == "none")
    if expectation := inference.next():
        assert inference.deliveries[-1] < expectation.deadline_at and inference.back_test
