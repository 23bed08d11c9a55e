"""What only a real browser does to a form."""

from playwright.sync_api import expect

from tests.support.server import Api


def test_double_click_makes_one_batch_and_a_bulk_choice_outlasts_the_tables_refresh(harvester, sign_up):
    harvester.up()
    page = sign_up("analyst")
    api = Api(harvester.url, harvester.command("token", "analyst").stdout.strip())
    page.get_by_label("URLs").fill("https://example.org/news")
    page.get_by_role("button", name="Copy into Batch").click()
    # Two requests, the second before the first is answered.
    page.locator("dialog form").evaluate(
        "(form) => { fetch(form.action, { method: 'POST', body: new FormData(form) }); form.requestSubmit(); }"
    )
    expect(page.get_by_text("is made")).to_be_visible()
    assert api("GET", "/jobs")["total"] == 1

    page.get_by_label("With those ticked").select_option("suspend")
    page.get_by_role("heading", name="Batch").click()
    api("PATCH", f"/jobs/{api('GET', '/jobs')['items'][0]['id']}", {"name": "Renamed"})

    expect(page.get_by_role("link", name="Renamed")).to_be_visible()
    expect(page.get_by_label("With those ticked")).to_have_value("suspend")


def test_searching_the_saved_queries_keeps_what_is_typed_and_its_preview(harvester, sign_up, site):
    harvester.up()
    page = sign_up("analyst")
    page.get_by_label("URLs").fill("https://example.org/news")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("URLs").fill(site.url("/typed"))
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Untick those")).to_be_visible()

    page.get_by_role("searchbox").fill("nothing of the kind")
    page.get_by_role("button", name="Search").click()

    expect(page.get_by_text("No query matches")).to_be_visible()
    expect(page.get_by_label("URLs")).to_have_value(site.url("/typed"))
