import json
import ssl
import subprocess

import pytest

from tests.support.processes import paprika, tool
from tests.support.site import Web


@pytest.fixture
def secure_site(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=Tests -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [tool("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    web = Web(tls)
    yield web.site()
    web.close()


def test_a_certificate_must_be_trusted(secure_site, tmp_path):
    def fetch():
        return json.loads(paprika("fetch", url, "--json", "-o", tmp_path / "out", HOME=tmp_path).stdout)["pages"][0]

    url = secure_site.page(f"<img src={secure_site.image()}>")
    assert fetch()["reason"] == "ERR_CERT_AUTHORITY_INVALID"

    (database := tmp_path / ".pki/nssdb").mkdir(parents=True, exist_ok=True)
    certutil = [tool("certutil"), "-d", f"sql:{database}"]
    subprocess.run([*certutil, "-N", "--empty-password"], check=True)
    subprocess.run([*certutil, "-A", "-n", "tests", "-t", "C,,", "-i", tmp_path / "certificate.pem"], check=True)
    page = fetch()
    assert (page["outcome"], page["resources"]) == ("complete", 2)
