import csv
import gzip
import io
import json
import zipfile

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.support.people import words
from tests.support.site import article


def export(job, kind, more=""):
    return job.owner.request("GET", f"/collections/{job.collection}/export?format={kind}{more}").getvalue()


def test_lines_say_when_each_version_was_seen_and_when_it_went(job):
    content = export(job, "jsonl")
    first, gone, second = map(json.loads, content.splitlines())
    assert [each["text"] for each in (first, gone, second)] == job.texts()
    assert first["first_seen"] < first["last_confirmed"] < second["first_seen"] < second["last_confirmed"]
    assert [capture["record"]["http_status"] for capture in gone["captures"]] == [200, 404]
    assert gone["last_confirmed"] < gone["gone_at"] and second["gone_at"] is None
    assert ["X-Note", "kept"] in first["captures"][0]["record"]["headers"] and b"hidden-value" not in content


def test_search_result_and_selection(job):
    def texts(content):
        return [json.loads(line)["text"] for line in content.splitlines()]

    first, second, _ = job.documents()
    assert texts(export(job, "jsonl", "&q=second")) == ["Second of A."]
    assert texts(export(job, "jsonl", f"&id={first['id']}&id={second['id']}")) == ["First of A.", "Text of B."]
    assert texts(job.owner.browser.get(f"/projects/{job.project}/search/export/?q=first").getvalue()) == ["First of A."]
    report = words(job.owner.open(f"/collections/{job.collection}/export/?format=report&id={second['id']}"))
    assert "the page was gone" in report and second["sha256"] in report and "First of A." not in report


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+1;=2", "-2", "'quoted'"])
def test_csv_cells_start_no_formula(analyst, site, verify, text):
    job = analyst.job(site.serve("/", article(text, title=text)))
    job.run()
    (row,) = csv.DictReader(io.StringIO(export(job, "csv").decode("utf-8-sig")))
    assert row["title"] == row["text"] == f"'{text}" and verify(export(job, "csv"))[0] == 0


def test_wacz_holds_each_answer_and_image(job, site):
    archive = zipfile.ZipFile(io.BytesIO(export(job, "wacz")))
    records = ArchiveIterator(archive.open("archive/data.warc.gz"), check_digests="raise")
    found = [(each.rec_headers["WARC-Target-URI"], each.content_stream().read()) for each in records][1:]
    assert [url for url, _ in found] == [site.url(path) for path in ("/a", "/red.png", "/b", "/b", "/a", "/red.png")]
    assert found[2][1] == article("Text of B.").encode()
    index = archive.read("indexes/index.cdx").splitlines()
    assert index == sorted(index) and len(index) == 6
    assert index[0].startswith(f"1,0,0,127:{site.port})/a ".encode())


@pytest.mark.parametrize("kind", ["jsonl", "csv", "wacz"])
def test_good_export_verifies_and_a_cut_one_does_not(job, verify, kind):
    content = export(job, kind)
    assert verify(content) == (0, "Checked 3 documents. All is intact.\n")
    assert verify(content[:-5])[0] == 1


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_changed_text_and_removed_line_are_named(job, site, verify, kind):
    content = export(job, kind)
    code, output = verify(content.replace(b"Text of B", b"Text of C"))
    assert code == 1 and f"2 ({site.url('/b')}, version 1): its text was changed" in output
    lines = content.splitlines(keepends=True)
    assert "Document 2 of the export is missing" in verify(b"".join(lines[:-2] + lines[-1:]))[1]
    assert "document 3 of 3 is missing" in verify(b"".join(lines[:-1]))[1]


@pytest.mark.parametrize(("what", "start"), [("body", "http"), ("screenshot", "urn:fullPage")])
def test_one_changed_byte_in_a_wacz_names_the_record(photographed, site, verify, what, start):
    content = bytearray(export(photographed, "wacz"))
    archive = zipfile.ZipFile(io.BytesIO(content))
    lines = [json.loads(line.split(b" ", 2)[2]) for line in archive.open("indexes/index.cdx")]
    offset, length = next((int(each["offset"]), int(each["length"])) for each in lines if each["url"].startswith(start))
    record = archive.read("archive/data.warc.gz")[offset : offset + length]
    assert gzip.decompress(record).startswith(b"WARC/1.1")
    content[content.index(record) + length - 30] ^= 1
    code, output = verify(content)
    assert code == 1 and f"Record 1 ({site.url('/a')}, version 1): its {what} is changed" in output
    assert output.count("Record 1") == 1


def test_other_file_is_refused(verify):
    code, output = verify(b"Dear reader")
    assert code == 1 and "no JSON Lines, CSV or WACZ export" in output


def test_report_is_audited(job):
    job.owner.open(f"/collections/{job.collection}/export/?format=report")
    entry = job.owner.items("/audit_logs")[0]
    assert (entry["action"], entry["detail"]) == ("documents.exported", "3 as an evidence report.")


def test_ticked_documents_are_exported_whatever_the_search(job):
    first, second, _ = job.documents()
    path = f"/collections/{job.collection}/export/?format=jsonl&q=second&id={first['id']}&id={second['id']}"
    lines = job.owner.browser.get(path).getvalue().splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["First of A.", "Text of B."]
