"""With OpenSSL as the authority, and as the third party who checks."""

import base64
import io
import json
import subprocess
import zipfile

from tests.support.server import wait_for
from tests.support.site import Answer, article

AUTHORITY = """[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
"""


def test_each_run_is_stamped_and_openssl_verifies_it(install, site, tmp_path):
    def openssl(line):
        return subprocess.run(["openssl", *line.split()], cwd=tmp_path, capture_output=True)

    (tmp_path / "tsa.cnf").write_text(AUTHORITY)
    openssl(
        "req -x509 -newkey rsa:2048 -nodes -keyout tsa.key -out tsa.pem -subj /CN=Authority"
        " -addext extendedKeyUsage=critical,timeStamping"
    )

    def reply(request):
        (tmp_path / "query").write_bytes(request.body)
        return Answer(openssl("ts -reply -config tsa.cnf -queryfile query").stdout)

    harvester = install(HARVESTER_TIMESTAMP_URL=site.serve("/tsa", reply))
    harvester.command("harvest", site.serve("/a", article("A.")), check=True)
    harvester.up()
    api = harvester.client("boss", "--admin")
    (project,) = (each for each in api.everything("/projects") if each["name"] == "Command line")
    (collection,) = api.everything(f"/projects/{project['id']}/collections")
    seeds = [{"kind": "static_list", "params": {"urls": [site.serve("/b", article("B."))]}}]
    api.run(api("POST", "/jobs", {"name": "Job", "collection_id": collection["id"], "config": {"seeds": seeds}}))

    def stamped_links():
        archive = zipfile.ZipFile(io.BytesIO(api.download(f"/collections/{collection['id']}/export?format=wacz")))
        links = list(map(json.loads, archive.open(f"evidence/chain-{collection['id']}.jsonl")))[1:]
        return all(link["stamp"] for link in links) and links

    first, second = wait_for(stamped_links, every=0.5)
    for link, head, is_right in ((first, first, True), (second, second, True), (first, second, False)):
        (tmp_path / "reply").write_bytes(base64.b64decode(link["stamp"]))
        (tmp_path / "head").write_text(head["sha256"])
        assert (openssl("ts -verify -data head -in reply -CAfile tsa.pem").returncode == 0) == is_right
    harvester.command("export", "Harvests", "--format", "wacz", "--output", "out.wacz", check=True)
    assert harvester.command("verify", "out.wacz").stdout == "Checked 2 documents. All is intact.\n"
    assert harvester.command("verify").stdout == "Checked 2 records. All is intact.\n"
    for pack in (harvester.home / "files").rglob("*.zst"):
        pack.unlink()
    assert harvester.command("verify").returncode == 1
