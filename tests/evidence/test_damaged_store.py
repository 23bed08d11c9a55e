"""Exporting from a store that no longer holds what was put into it."""

import pytest
from click.testing import CliRunner

from collections_app.models import Blob, ChainLink
from harvester.cli import main
from harvester.common import bulk
from tests.evidence.test_chain import pack_of
from tests.support.people import words


@pytest.fixture(params=["altered", "lost", "forgotten"])
def damaged(request, job, settings):
    """The file of /b."""
    blob, path = pack_of(job.documents()[1]["sha256"], settings)
    if request.param == "altered":
        content = bytearray(path.read_bytes())
        content[blob.offset + blob.length - 5] ^= 1
        path.write_bytes(content)
    elif request.param == "lost":
        path.unlink()
    else:
        Blob.objects.filter(pk=blob.pk).delete()
    return job


def test_exports_that_need_a_damaged_file_name_its_page_and_send_nothing(damaged, analyst, site):
    named = f"({site.url('/b')}, version 1): its body is changed or missing"
    for answer in (
        analyst.request("GET", f"/collections/{damaged.collection}/export?format=wacz"),
        analyst.request("GET", f"/projects/{damaged.project}/export"),
        analyst.request("POST", f"/projects/{damaged.project}/copy", {"name": "Copy"}),
    ):
        assert answer.status_code == 409 and named in answer.json()["detail"]
    page = analyst.browser.get(f"/collections/{damaged.collection}/export/?format=wacz")
    assert page.status_code == 409 and named in page.text
    assert named in words(analyst.submit(f"/projects/{damaged.project}/export/"))
    assert not [entry for entry in analyst.items("/audit_logs") if "exported" in entry["action"]]


def test_what_does_not_need_the_damaged_file_is_exported(damaged, analyst, verify):
    for query in ("format=csv", "format=wacz&q=second"):
        assert verify(analyst.request("GET", f"/collections/{damaged.collection}/export?{query}").getvalue())[0] == 0


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_document_with_no_record_is_named_before_anything_is_sent(job, analyst, site, kind):
    ChainLink.objects.filter(number=3).delete()
    answer = analyst.request("GET", f"/collections/{job.collection}/export?format={kind}")
    assert answer.status_code == 409 and f"{site.url('/a')}, version 2, has no record" in answer.json()["detail"]


def test_storage_that_cannot_be_read_is_named(job, analyst, settings):
    _, path = pack_of(job.documents()[1]["sha256"], settings)
    path.unlink()
    path.mkdir()
    for route in (f"/collections/{job.collection}/export?format=wacz", f"/projects/{job.project}/export"):
        answer = analyst.request("GET", route)
        assert answer.status_code == 503 and "cannot be read" in answer.json()["detail"]


def test_failed_export_command_leaves_the_earlier_file(damaged, site, tmp_path):
    folder = tmp_path / "exports"
    folder.mkdir()
    (output := folder / "out.wacz").write_bytes(b"The earlier export.")
    result = CliRunner().invoke(main, ["export", damaged.collection, "--format", "wacz", "--output", str(output)])
    assert result.exit_code == 1
    assert [each.read_bytes() for each in folder.iterdir()] == [b"The earlier export."]


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_download_that_breaks_off_does_not_look_whole(job, analyst, monkeypatch, verify, kind):
    monkeypatch.setattr(bulk, "ROWS_PER_READ", 1)
    deleted = job.documents()[1]
    chunks = iter(analyst.request("GET", f"/collections/{job.collection}/export?format={kind}").streaming_content)
    received = [next(chunks)]
    analyst.api("DELETE", f"/documents/{deleted['id']}/page")
    # The error makes the server drop the connection. Behind a proxy that hides this, the file itself must show it.
    with pytest.raises(Exception, match="deleted"):
        received.extend(chunks)
    assert b"broke off" in received[-1]
    code, output = verify(b"".join(received))
    assert code == 1 and "broke off" in output


def test_failed_project_export_leaves_the_earlier_file(damaged, tmp_path):
    (output := tmp_path / "project.zip").write_bytes(b"The earlier export.")
    assert CliRunner().invoke(main, ["export-project", damaged.project, str(output)]).exit_code == 1
    assert output.read_bytes() == b"The earlier export."
