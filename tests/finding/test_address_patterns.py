import pytest

from harvester.engine.urls.patterns import matches
from tests.support.site import article, linking

PATHS = ["/docs/", "/docs/a", "/docsify/b", "/en/docs/c", "/files/d.pdf", "/files/e.pdf?v=2", "/pdf/f"]


@pytest.mark.parametrize(
    ("pattern", "meant"),
    [
        ("/docs/", ["/docs/", "/docs/a"]),
        ("docs", ["/docs/", "/docs/a", "/en/docs/c"]),
        (".pdf", ["/files/d.pdf", "/files/e.pdf?v=2"]),
    ],
)
def test_short_patterns_choose_and_block_what_they_name(analyst, site, pattern, meant):
    start = site.serve("/", linking("Start.", *(site.serve(path, article(f"At {path}.")) for path in PATHS)))
    choosing = analyst.source("static_list", urls=[start], depth=1, include=[pattern])
    choosing.run()
    assert choosing.paths() == ["/", *meant]
    blocking = analyst.source("static_list", analyst.collection(), urls=[start], depth=1)
    analyst.api("PUT", f"/projects/{blocking.project}/blocklist", {"patterns": [pattern]})
    blocking.run()
    assert blocking.paths() == ["/", *(path for path in PATHS if path not in meant)]


@pytest.mark.parametrize(
    ("pattern", "matched", "spared"),
    [
        ("/docs/", "a.org/docs a.org/docs?p=2 a.org/DOCS/x", "a.org/docs2 a.org/?to=/docs/ docs/"),
        ("ads", "a.org/x/ads a.org/ads.php ads.a.org/ ads:8080/", "a.org/roads/ a.org/ads-policy a.org/?q=ads"),
        ("docs/", "a.org/en/docs/x", "a.org/mydocs/x"),
        ("docs/api/*", "a.org/en/docs/api/x docs/api/x", "a.org/docs/x"),
        ("новости", "a.org/%D0%BD%D0%BE%D0%B2%D0%BE%D1%81%D1%82%D0%B8/1", "a.org/"),
        (".pdf", "a.org/x.PDF a.org/x.pdf?v=1", "a.org/x.pdf.html a.org/x.pdfs a.org/?from=x.pdf pdf.org/"),
        (".gov.uk", "gov.uk/ a.gov.uk:8443/x", "gov.uk.a.org/ a.org/www.gov.uk/x"),
        ("*.tar.gz", "a.org/x.tar.gz", "a.org/x.gz"),
        ("login.php", "a.org/x/login.php?next=1", "a.org/mylogin.php"),
    ],
)
def test_short_pattern_matches_whole_names_only(pattern, matched, spared):
    addresses = [*matched.split(), *spared.split()]
    assert [each for each in addresses if matches(pattern, f"https://{each}")] == matched.split()


@pytest.mark.parametrize(
    ("pattern", "matched", "spared"),
    [
        ("/", "a.org/", "a.org/x"),
        ("a.org/", "a.org/ www.a.org/", "a.org/x"),
        ("a.org/news/", "a.org/news/", "a.org/news/1"),
        ("https://a.org/news/", "a.org/news/", "a.org/news/1"),
        ("/news", "a.org/news", "a.org/news/1"),
        ("a.org", "a.org/x b.a.org/", "b.org/a.org b.org/a.org/x a.org.uk/"),
        ("*.a.org", "b.a.org/x", "b.org/www.a.org"),
        ("*.md", "a.org/x.md", "a.md/"),
        ("localhost/", "localhost/", "localhost/x"),
        (".", "", "a.org/ a.org/x.y"),
    ],
)
def test_pattern_for_a_host_or_one_page_matches_no_more(pattern, matched, spared):
    addresses = [*matched.split(), *spared.split()]
    assert [each for each in addresses if matches(pattern, f"https://{each}")] == matched.split()
