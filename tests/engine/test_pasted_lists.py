"""Lists pasted into the query form give the right addresses, or a message that names the line."""

import pytest

from tests.support.people import errors_beside

A = "https://example.org/news"
B = "https://example.com/a?b=1"


def paste(analyst, text):
    project = analyst.project()
    page = analyst.submit("/query/", urls=text, project=project)
    saved = analyst.items(f"/projects/{project}/queries")
    return [url for query in saved for url in query["seed"]["params"]["urls"]], errors_beside(page, "urls")


@pytest.mark.parametrize("text", [f"{A}、{B}", f"- example.org/news\n- {B}", f"[News]({A})\n[Prices]({B})."])
def test_pasted_list_gives_its_addresses(analyst, text):
    assert paste(analyst, text) == ([A, B], "")


@pytest.mark.parametrize(
    "text", ["https://example.org/Annual Report", f"{A} tag1,tag2", f"{A} energy,water\n{B} a,b", f"example,org/a\n{B}"]
)
def test_unclear_line_is_named_and_nothing_is_saved(analyst, text):
    urls, message = paste(analyst, text)
    assert urls == [] and "Line 1:" in message
