import json

from playwright.sync_api import expect

from tests.monitoring.test_inference import serve_source
from tests.support.server import Api, wait_for
from tests.support.site import article


def test_on_time_missed_and_late_with_receivers_that_stop_and_start(install, site, other_site, mail_server, s3_server):
    harvester = install(HARVESTER_MAIL_URL=f"smtp://127.0.0.1:{mail_server.port}")
    harvester.up()
    api = harvester.client()
    api("POST", "/channels", {"kind": "email", "address": "engineer@example.org"})
    api("POST", "/logins", s3_server.login)
    deadlines = [
        {"kind": "delay", "params": {"delay": "3s"}},
        {"kind": "cron", "params": {"expression": "*/8 * * * * *"}},
    ]
    jobs = [f"/jobs/{api.job([site.serve('/', article('The first bulletin.'))])['id']}" for _ in deadlines]
    for job, deadline in zip(jobs, deadlines, strict=True):
        api("POST", f"{job}/destinations", {"kind": "s3", "params": {"url": f"s3://{s3_server.bucket}"}})
        api("POST", f"{job}/destinations", {"kind": "webhook", "params": {"url": other_site.serve("/"), "secret": "s"}})
        api("POST", f"{job}/triggers", {"condition": {"kind": "interval", "params": {"every": "8s"}}})
        api("PUT", f"{job}/monitoring", {"enabled": True, "deadline": deadline})

    def all_have(status):
        return all(status in [each["status"] for each in api.everything(f"{job}/deliveries")] for job in jobs)

    def alerts(job):
        return [each["kind"] for each in api.everything("/alerts") if each["job_id"] in job][::-1]

    wait_for(lambda: all_have("on_time") and len(other_site.requests) == 2 and len(s3_server.keys()) == 4)
    for receiver in (mail_server, s3_server, other_site):
        receiver.stop()
    wait_for(lambda: all_have("missed"))
    assert list(map(alerts, jobs)) == [["delivery_missed"]] * 2
    site.serve("/", article("The second bulletin."))
    wait_for(lambda: all_have("late"))
    wait_for(lambda: all(each["failures"] for job in jobs for each in api.everything(f"{job}/destinations")))
    assert [alerts(job)[:2] for job in jobs] == [["delivery_missed", "delivery_late"]] * 2
    for receiver in (mail_server, s3_server, other_site):
        receiver.start()
    api("PUT", f"/channels/{api.everything('/channels')[0]['id']}/test")
    wait_for(lambda: len(mail_server.messages) >= 4 and len(other_site.requests) == 4 and len(s3_server.keys()) == 8)
    assert json.loads(other_site.requests[-1].body)["data"]["text"] == "The second bulletin."


def test_form_fills_in_the_schedule_from_the_sources_dates(harvester, sign_up, site):
    harvester.up()
    page, api = sign_up("analyst"), Api(harvester.url, harvester.command("token", "analyst").stdout.strip())
    seeds = [{"kind": "feed", "params": {"url": serve_source(site, "feed", year=2025)}}]
    page.goto(f"{harvester.url}/batch/{api('POST', '/jobs', {'name': 'Job', 'config': {'seeds': seeds}})['id']}/edit/")
    expect(page.locator("#schedule-preview")).to_contain_text("At 06:15 each day (UTC)")
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("At 06:15 each day (UTC)")).to_be_visible()
    page.get_by_label("Monitor this batch").check()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("heading", name="Add a destination")).to_be_visible()
