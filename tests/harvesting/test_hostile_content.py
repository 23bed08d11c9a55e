"""Harvested text stays text, and harvested files never run on our origin."""

from collections_app.models import Capture
from tests.support.site import article

ATTACK = '"><script>alert(1)</script>'


def test_title_and_text_are_escaped_on_every_page(site, analyst):
    escaped = ATTACK.replace("<", "&lt;")
    job = analyst.job(site.serve("/", article(escaped, title=escaped)), name=ATTACK)
    run = job.run()
    document = f"/documents/{job.documents()[0]['id']}/"
    for path in (
        document,
        f"{document}?view=full",
        f"/collections/{job.collection}/",
        f"/runs/{run['id']}/",
        "/batch/",
        job.page,
        f"{job.page}edit/",
    ):
        page = analyst.open(path)
        assert ATTACK in page.get_text() and not page.select("script:not([src])"), path


def test_stored_html_and_svg_are_inert_downloads(site, analyst):
    site.serve(
        "/a.svg",
        "<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'/>",
        headers={"Content-Type": "image/svg+xml"},
    )
    job = analyst.job(site.serve("/", article("Text.<img src=a.svg>")), all_images=True)
    job.run()
    (document,) = job.documents()
    for file in ("source", f"images/{document['images'][0]['sha256']}"):
        for answer in (
            analyst.browser.get(f"/documents/{document['id']}/{file}"),
            analyst.request("GET", f"/documents/{document['id']}/{file}"),
        ):
            assert answer["Content-Disposition"].startswith("attachment")
            assert answer["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
            assert answer["X-Content-Type-Options"] == "nosniff"


def test_control_characters_and_cookies_are_not_stored(site, analyst):
    headers = {"Set-Cookie": "session=secret", "X-Odd": "caf\xe9"}
    job = analyst.job(site.serve("/", article("A\x00B&#0;C &#xD800;", title="T\x00"), headers=headers))
    assert job.result() == "new"
    assert "\x00" not in str(job.texts()) and "secret" not in str(Capture.objects.get().headers)
