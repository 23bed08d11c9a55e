"""What `harvester verify` says of an export that was altered."""

import csv
import gzip
import hashlib
import io
import json
import zipfile
from pathlib import Path

import pytest

from tests.evidence.test_exports import export
from tests.support.site import article

RELEASED = Path(__file__).with_name("released")
DOCUMENTS, WARC, INDEX = "evidence/documents.jsonl", "archive/data.warc.gz", "indexes/index.cdx"


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def entries_of(content):
    return [json.loads(line) for line in content.splitlines()]


def as_lines(entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()


def parts_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def with_new_manifest(parts):
    """As a tool for web archives would pack them again."""
    manifest = json.loads(parts["datapackage.json"])
    for resource in manifest["resources"]:
        resource["hash"] = f"sha256:{hashlib.sha256(parts[resource['path']]).hexdigest()}"
    content = json.dumps(manifest).encode()
    digest = {"path": "datapackage.json", "hash": f"sha256:{hashlib.sha256(content).hexdigest()}"}
    return zipped(parts | {"datapackage.json": content, "datapackage-digest.json": json.dumps(digest)})


def without_export_hash(lines):
    return as_lines({name: entry[name] for name in entry if name != "export_sha256"} for entry in entries_of(lines))


def test_every_cell_of_a_csv_is_covered(job, verify):
    content = export(job, "csv")
    assert verify(as_csv(rows_of(content))) == (0, "Checked 3 documents. All is intact.\n")
    unnoticed = []
    for column, name in enumerate(rows_of(content)[0]):
        rows = rows_of(content)
        rows[2][column] += "1"
        if verify(as_csv(rows))[0] == 0:
            unnoticed.append(name)
    assert unnoticed == []


def test_only_the_changed_row_is_named(job, site, verify):
    code, output = verify(export(job, "csv").replace(b'/b"', b'/c"'))
    assert code == 1 and f"Document 2 ({site.url('/c')}, version 1)" in output and "Problems: 1." in output


@pytest.mark.parametrize(
    "alter",
    [
        lambda rows: rows[:1],
        lambda rows: [rows[0], ["1", "1", *rows[1][2:]]],
        lambda rows: [*rows, rows[-1]],
        lambda rows: [rows[0], *([*row, "more"] for row in rows[1:])],
        lambda rows: [[*row[:4], *row[5:]] for row in rows],
        lambda rows: [[*row[:4], "https://example.org/" if n else "url", *row[4:]] for n, row in enumerate(rows)],
    ],
    ids=["no rows", "counted anew", "row twice", "more cells", "column removed", "column twice"],
)
def test_csv_with_other_rows_or_columns_is_a_mismatch(job, verify, alter):
    assert verify(as_csv(alter(rows_of(export(job, "csv")))))[0] == 1


@pytest.mark.parametrize("kind", ["csv", "wacz"])
def test_export_of_no_documents_is_no_mismatch(job, verify, kind):
    assert verify(export(job, kind, "&q=nowhere"))[0] == 0


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_line_from_another_export_is_a_mismatch(job, verify, kind):
    first, second, third = (f"&id={document['id']}" for document in job.documents())
    ours = export(job, kind, first + second).splitlines(keepends=True)
    theirs = export(job, kind, second + third).splitlines(keepends=True)
    assert verify(b"".join([*ours[:-1], theirs[-1]]))[0] == 1


@pytest.mark.parametrize("kind", ["jsonl", "wacz"])
def test_every_field_of_a_line_is_covered(job, verify, kind):
    content = export(job, kind)
    lines = parts_of(content)[DOCUMENTS] if kind == "wacz" else content

    def is_noticed(entries):
        altered = as_lines(entries)
        if kind == "wacz":
            altered = with_new_manifest(parts_of(content) | {DOCUMENTS: altered})
        return verify(altered)[0] == 1

    first, second, third = entries_of(lines)
    assert not is_noticed([first, second, third])
    assert [name for name in first if not is_noticed([first | {name: "2020-01-01"}, second, third])] == []
    assert is_noticed([first | {"note": "Added."}, second, third])
    assert is_noticed([first, second | {"gone_at": None, "captures": second["captures"][:1]}, third])
    assert is_noticed([])


def test_field_given_twice_is_a_mismatch(job, verify):
    assert verify(export(job, "jsonl").replace(b'{"position": 1,', b'{"text": "Other.", "position": 1,'))[0] == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("pages/pages.jsonl", b'"News"', b'"Olds"'), (INDEX, b'/b", ', b'/c", '), (INDEX, b"/b 20", b"/b 19")],
)
def test_lists_of_a_wacz_must_agree_with_the_records(job, verify, name, old, new):
    parts = parts_of(export(job, "wacz"))
    assert old in parts[name]
    assert verify(with_new_manifest(parts | {name: parts[name].replace(old, new)}))[0] == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"WARC-Date: 20", b"WARC-Date: 19"), (b"/a\r\n", b"/b\r\n"), (b"X-Note: kept", b"X-Note: lost"), (b"", b"")],
)
def test_what_a_replay_shows_must_agree_with_the_records(analyst, site, verify, old, new):
    job = analyst.job(site.serve("/a", article("Text."), headers={"X-Note": "kept"}), render="never")
    job.run()
    parts = parts_of(export(job, "wacz"))
    key, time, fields = parts[INDEX].split(b" ", 2)
    offset = int(json.loads(fields)["offset"])
    record = gzip.compress(gzip.decompress(parts[WARC][offset:]).replace(old, new))
    fields = json.dumps(json.loads(fields) | {"length": str(len(record))}).encode()
    parts |= {WARC: parts[WARC][:offset] + record, INDEX: b" ".join([key, time, fields]) + b"\n"}
    assert verify(with_new_manifest(parts))[0] == (1 if old else 0)


def test_part_added_to_a_wacz_is_a_mismatch(job, verify):
    code, output = verify(zipped(parts_of(export(job, "wacz")) | {"pages/extraPages.jsonl": b"{}"}))
    assert code == 1 and "pages/extraPages.jsonl" in output


@pytest.mark.parametrize("path", sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def test_export_of_each_release_verifies(verify, path):
    assert verify(path.read_bytes())[0] == 0


@pytest.mark.parametrize(("kind", "field"), [("csv", "addresses"), ("jsonl", "last_confirmed"), ("wacz", "manifest")])
def test_export_of_the_first_release_says_what_was_not_checked(verify, kind, field):
    code, output = verify((RELEASED / f"0.1.0.{kind}").read_bytes())
    assert code == 0 and field in output and "All is intact" not in output


def test_gone_at_in_an_export_of_the_first_release_is_checked_against_the_records(verify):
    first, *others = entries_of((RELEASED / "0.1.0.jsonl").read_bytes())
    code, output = verify(as_lines([first | {"gone_at": "2020-01-01T00:00:00.000000Z"}, *others]))
    assert code == 1 and "its gone_at was changed" in output


def test_export_stripped_of_its_hashes_is_not_called_intact(job, verify):
    rows = [row[:18] for row in rows_of(export(job, "csv"))]
    parts = parts_of(export(job, "wacz"))
    for stripped in (
        as_csv(rows),
        as_csv(rows[:1]),
        without_export_hash(export(job, "jsonl")),
        with_new_manifest(parts | {DOCUMENTS: without_export_hash(parts[DOCUMENTS])}),
    ):
        output = verify(stripped)[1]
        assert "All is intact" not in output and "Not checked" in output


@pytest.mark.parametrize("number", [0, 2])
def test_one_line_stripped_of_its_hash_is_a_mismatch(job, verify, number):
    lines = export(job, "jsonl").splitlines(keepends=True)
    lines[number] = without_export_hash(lines[number])
    assert verify(b"".join(lines))[0] == 1


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_export_hash_is_made_as_the_manual_says(job, kind):
    content = export(job, kind)
    entries = entries_of(content) if kind == "jsonl" else csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    previous = "0" * 64
    for entry in entries:
        stated = entry.pop("export_sha256")
        fields = hashlib.sha256(json.dumps(entry, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        previous = hashlib.sha256(f"{previous}{fields}".encode()).hexdigest()
        assert stated == previous


def test_csv_columns_of_the_first_release_keep_their_places(job):
    released = rows_of((RELEASED / "0.1.0.csv").read_bytes())[0]
    assert rows_of(export(job, "csv"))[0][: len(released)] == released
