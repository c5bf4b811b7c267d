import random

import pytest

from tests.support.site import picture


@pytest.mark.parametrize("mime", ["application/octet-stream", "text/plain"])
def test_ranges(hub, site, mime):
    body = random.Random(1).randbytes(300_000)
    capture = hub.capture(site.page(f"<script>fetch('{site.file('a.bin', body, mime)}')</script>"))
    for path, whole in (("assets/a.bin", body), ("archive.wacz", capture.archive)):
        wanted = {"0-0": whole[:1], "65530-131075": whole[65530:131076], "299990-": whole[299990:], "-7": whole[-7:]}
        for span, part in {**wanted, "5-999999": whole[5:], "-999999": whole}.items():
            reply = capture.get(path, headers={"Range": f"bytes={span}"})
            assert (reply.status_code, reply.content) == (206, part)
        assert capture.get(path, headers={"Range": "bytes=999999-"}).status_code == 416
        assert capture.get(path, headers={"Range": "bytes=0-0", "If-Range": '"other"'}).content == whole
        assert capture.get(path, headers={"If-None-Match": capture.get(path).headers["ETag"]}).status_code == 304
        assert hub.head(f"/jobs/{capture.id}/{path}").headers["Content-Length"] == str(len(whole))


def test_awkward_names_stay_distinct_and_reachable(hub, site):
    names = ["a/p.png", "b/p.png", "a/P.png", "写真 1.png", "x" * 300 + ".png", "page.html", "CON.png", 'a"<b>.png']
    capture = hub.capture(site.page("".join(f"<img src='{site.image(name)}'>" for name in names)))
    served = {hub.get(asset["href"]).content for asset in capture.assets.values()}
    assert served == {picture(site.prefix + name) for name in names}
    assert {asset["kind"] for asset in capture.assets.values()} == {"image"}
    assert [capture.get(f"assets/{name}").status_code for name in ("absent.png", "..%2Fresult", "%00")] == [404] * 3


def test_captured_content_cannot_act_on_the_hub(hub, site):
    """The hub's own browser is the witness: it opens the captured files as a user's would."""
    spy = site.file("spy", "", "text/plain", expect=False)
    attack = f"<script>if (location.pathname.startsWith('/jobs')) fetch('{spy}')</script>"
    svg = site.file("a.svg", f"<svg xmlns='http://www.w3.org/2000/svg'>{attack}</svg>", "image/svg+xml")
    capture = hub.capture(site.page(f"<img src={svg}><img src={site.image()}>{attack}"))
    for path in ("page.html", "assets/a.svg"):
        assert capture.get(path).headers["X-Content-Type-Options"] == "nosniff"
        assert hub.capture(f"{hub.url}/jobs/{capture.id}/{path}").receipt["http_status"] == 200
    assert (site.hits("spy"), site.hits("1.png")) == (0, 1)
