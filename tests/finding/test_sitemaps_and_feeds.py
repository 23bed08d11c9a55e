import gzip
import json

import pytest

from tests.support.site import article

XML = {"Content-Type": "application/xml"}


def sitemap(*entries, kind="urlset", entry="url"):
    body = "".join(f"<{entry}><loc>{each}</loc><lastmod>2026-03-04</lastmod></{entry}>" for each in entries)
    return f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{body}</{kind}>'


def rss(*urls):
    items = "".join(f"<item><link>{url}</link><pubDate>Wed, 04 Mar 2026 00:00:00 GMT</pubDate></item>" for url in urls)
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def atom(*urls):
    entries = "".join(f'<entry><link href="{url}"/><updated>2026-03-04T00:00:00Z</updated></entry>' for url in urls)
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>{entries}</feed>'


def json_feed(*urls):
    items = [{"url": url, "date_published": "2026-03-04T00:00:00Z"} for url in urls]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items})


@pytest.fixture
def pages(site):
    return [site.serve(f"/{name}", article(f"The page {name}.")) for name in "abc"]


def test_index_with_cdata_and_a_gzipped_child_is_found_from_the_bare_site(analyst, site, pages):
    children = (
        site.serve("/one.xml", sitemap(f"<![CDATA[{pages[0]}]]>", f"\n {pages[1]} \n"), headers=XML),
        site.serve(
            "/two.xml.gz", gzip.compress(sitemap(pages[2]).encode()), headers={"Content-Type": "application/gzip"}
        ),
    )
    index = site.serve("/index.xml", sitemap(*children, site.url("/index.xml"), kind="sitemapindex", entry="sitemap"))
    site.serve("/robots.txt", f"Sitemap: {index}", headers={"Content-Type": "text/plain"})
    job = analyst.source("sitemap", url=site.url())
    run = job.run()
    assert job.paths() == ["/a", "/b", "/c"] and run["outcome"] == "succeeded"
    assert {line["modified_at"][:10] for line in run["log"]} == {"2026-03-04"}


@pytest.mark.parametrize("feed", [rss, atom, json_feed])
def test_feed_items_without_ids_are_kept_once_and_are_not_gone_when_they_drop_out(analyst, site, pages, feed):
    job = analyst.source("feed", url=site.serve("/feed", feed(*pages[:2]), headers=XML))
    assert {line["modified_at"][:10] for line in job.run()["log"]} == {"2026-03-04"}
    site.serve("/feed", feed(*pages[1:]), headers=XML)
    assert sorted(line["result"] for line in job.run()["log"]) == ["new", "unchanged"]
    assert job.paths() == ["/a", "/b", "/c"]


@pytest.mark.parametrize("kind", ["sitemap", "feed"])
@pytest.mark.parametrize(
    ("body", "status", "said"), [(article("A page."), 200, "{kind}"), ("", 200, "{kind}"), ("Gone", 404, "404")]
)
def test_unreadable_source_fails_with_its_cause(analyst, site, kind, body, status, said):
    run = analyst.source(kind, url=site.serve("/source", body, status)).run()
    assert run["outcome"] == "failed" and said.format(kind=kind) in str(run["log"][0]["detail"])


def test_sitemap_that_is_cut_off_is_no_success(analyst, site, pages):
    run = analyst.source("sitemap", url=site.serve("/map.xml", sitemap(*pages)[:-30], headers=XML)).run()
    assert run["outcome"] == "failed"
