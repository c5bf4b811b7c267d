import json

import pytest

from tests.support.processes import paprika
from tests.support.site import FIRST_PARTY, sha256

EXPORT = [
    {"name": "sid", "value": "s3cr3t-value", "domain": ".shop.example", "hostOnly": False, "httpOnly": True}
    | {"expirationDate": 4102444800.5, "sameSite": "no_restriction", "secure": True, "storeId": "0", "session": False},
    {"name": "lang", "value": "ja", "domain": "www.shop.example", "hostOnly": True, "sameSite": "unspecified"},
]


@pytest.fixture
def login(hub, site):
    """`login?TOKEN` sets a cookie, and `me` shows the cookies that it is sent."""
    set_cookie = "token={}; Path=/; HttpOnly".format
    site.route("login", lambda r: r.send("in", "text/html", headers={"Set-Cookie": set_cookie(r.path.split("?")[1])}))
    site.page("out", "logout", headers={"Set-Cookie": "token=; Path=/; Max-Age=0"}, expect=False)
    site.route("me", lambda request: request.send(f"<p>[{request.headers.get('Cookie', '')}]", "text/html"))
    yield
    hub.delete(f"/hosts/{FIRST_PARTY}")


def test_a_record_can_be_read_edited_and_sent_back(hub, shared_stack):
    record = hub.put("/hosts/WWW.Shop.Example", json={"cookies": EXPORT, "note": "mine"}).json()
    assert (record["host"], record["cookie_count"]) == ("shop.example", 2)
    assert record["cookies"][0] == {
        "name": "sid",
        "value": "s3cr3t-value",
        "domain": ".shop.example",
        "path": "/",
        "expires": 4102444800.5,
        "secure": True,
        "httpOnly": True,
        "sameSite": "None",
    }
    again = hub.put("/hosts/shop.example", json=record | {"note": "ours"}).json()
    assert (again["cookies"], again["note"]) == (record["cookies"], "ours")
    assert hub.put("/hosts/shop.example", json={"recrawl_patterns": ["*"]}).json()["cookies"] == record["cookies"]
    assert hub.put("/hosts/other.example", json=record).status_code == 400
    assert "cookie 1" in hub.put("/hosts/shop.example", json={"cookies": [{"name": "a"}]}).json()["errors"]["cookies"]
    listing = hub.get("/hosts", params={"q": "SHOP"})
    assert (listing.json()["total"], "s3cr3t" in listing.text) == (1, False)
    stored = [path.read_bytes() for path in (shared_stack.folder.parent / "data").glob("paprika.db*")]
    assert any(b"shop.example" in data for data in stored) and not any(b"s3cr3t" in data for data in stored)
    assert hub.delete("/hosts/shop.example").json() == {"deleted": "shop.example"}
    assert hub.get("/hosts/shop.example").status_code == 404


def test_visited_urls(hub):
    path, urls = "/hosts/web.example.org/visited", [f"https://web.example.org/p/{n}?[a]" for n in range(12)]
    assert hub.post(path, json={"urls": urls + urls}).json() == {"host": "web.example.org", "added": 12, "total": 12}
    assert hub.post(path, json={"url": urls[0]}).json()["added"] == 0
    assert hub.json(path, offset=1, limit=1)["urls"] == [{"url": urls[1], "hash": sha256(urls[1].encode())}]
    counted = hub.post(f"{path}/match_counts", json={"urls": ["*/p/??[a]", "*/p/*", urls[3], "*/P/*"]}).json()
    assert (counted["counts"], counted["total"]) == ([10, 12, 1, 0], 12)
    assert hub.delete(f"{path}/{sha256(urls[1].encode())}").json() == {
        "host": "web.example.org",
        "removed": 1,
        "total": 11,
    }
    assert hub.delete(path).json()["cleared"] == 11
    assert hub.json("/hosts/web.example.org")["visited_count"] == 0


def test_import(hub, tmp_path):
    (export := tmp_path / "export.json").write_text(json.dumps(EXPORT).replace("shop", "store"), encoding="utf-8-sig")
    lines = (
        "# Netscape HTTP Cookie File",
        "#HttpOnly_.store.example\tTRUE\t/\tTRUE\t0\tsid\tnew",
        "a.news.example\tFALSE\t/\tFALSE\t0\tn\t",
    )
    (text := tmp_path / "cookies.txt").write_text("\r\n".join(lines))
    assert (
        paprika("hosts", "import", export, PAPRIKA_HUB=hub.url).stdout
        == "store.example: 2 cookie(s) imported, 2 in all\n"
    )
    assert "1 cookie(s) of other hosts" in paprika("hosts", "import", "store.example", text, PAPRIKA_HUB=hub.url).stdout
    assert {each["name"]: each["value"] for each in hub.json("/hosts/store.example")["cookies"]} == {
        "sid": "new",
        "lang": "ja",
    }
    job = hub.sdk.create_job("http://127.0.0.3/", cookies_from="app.store.example")
    assert job["options"]["cookies_from"] == "store.example"
    text.write_text("\n".join([*lines, "oops"]))
    failed = paprika("hosts", "import", text, PAPRIKA_HUB=hub.url)
    assert (failed.returncode, "cookies.txt: line 4" in failed.stderr, hub.get("/hosts/news.example").status_code) == (
        1,
        True,
        404,
    )


def test_a_saved_login_serves_jobs_and_sessions(hub, site, login):
    with hub.sdk.session(site.url("login?abc"), headless=True) as page:
        assert [each["value"] for each in page.cookies()["cookies"]] == ["abc"]
        assert page.cookies(host="other.example").items() >= {"count": 0, "total_in_browser": 1}.items()
        assert page.save_cookies_to_host(note="mine").items() >= {"host": FIRST_PARTY, "saved_count": 1}.items()
    assert "[token=abc]" in hub.capture(site.url("me"), cookies_from=FIRST_PARTY).html
    assert "[]" in hub.capture(site.url("me")).html
    with hub.sdk.session(site.url("me"), cookies_from=site.url(), headless=True) as page:
        assert page.inner_text("p") == "[token=abc]"
    assert hub.json(f"/hosts/{FIRST_PARTY}")["last_used_at"]
    assert hub.post("/jobs", json={"url": site.url(), "options": {"cookies_from": "none.example"}}).status_code == 400


@pytest.mark.parametrize("stale_one_logged_in_too", [False, True])
def test_the_newer_cookies_survive_a_stale_save(hub, site, login, stale_one_logged_in_too):
    hub.sdk.put_host(FIRST_PARTY, cookies=[{"name": "token", "value": "old"}, {"name": "gone", "value": "1"}])
    options = {"cookies_from": FIRST_PARTY, "headless": True}
    with hub.sdk.session(site.url("me"), **options) as stale, hub.sdk.session(site.url("me"), **options) as fresh:
        if stale_one_logged_in_too:
            stale.goto(site.url("login?older"))
        fresh.goto(site.url("login?new"))
        fresh.evaluate("document.cookie = 'gone=; path=/; max-age=0'")
        fresh.save_cookies_to_host()
        stale.evaluate("document.cookie = 'extra=1'")
        cookies = stale.save_cookies_to_host()["cookies"]
    assert {each["name"]: each["value"] for each in cookies} == {"token": "new", "extra": "1"}


def test_an_attached_job_gets_the_login_of_one_that_has_ended(hub, site, login):
    first = hub.submit(site.url("login?abc"), settle_seconds=1)
    assert "[token=abc]" in hub.capture(site.url("me"), attach_to_job=first).html
    assert hub.post("/jobs", json={"url": site.url(), "options": {"attach_to_job": "none"}}).status_code == 400


def test_an_attached_job_runs_in_a_kept_session(hub, site, login):
    image = site.image(headers={"Cache-Control": "max-age=600"})
    script = "<script>document.write(`<p>${localStorage.n = +(localStorage.n ?? 0) + 1} visits`)</script>"
    url = site.page(f"<img src={image}>{script}")
    first = hub.submit(url, keep_session=True)
    second, kept = hub.capture(url, attach_to_job=first), hub.json(f"/jobs/{first}")
    assert "2 visits" in second.html
    second.assert_complete(site)
    assert (second.job["lane_idx"], second.job["session_id"]) == (kept["lane_idx"], kept["session_id"])
    assert hub.sdk.cancel_job(first)["cancelled"] is False
    assert hub.json(f"/jobs/{first}")["progress"]["phase"] == "keepalive_closed"


def test_saving_again_and_again_follows_the_browser(hub, site, login):
    refused = {"name": "__Secure-a", "value": "1"}
    hub.sdk.put_host(FIRST_PARTY, cookies=[refused, {"name": "lax", "value": "1", "sameSite": "None"}])
    with hub.sdk.session(site.url("me"), cookies_from=FIRST_PARTY, headless=True) as page:

        def saved():
            return {each["name"]: each["value"] for each in page.save_cookies_to_host()["cookies"]}

        assert page.inner_text("p") == "[lax=1]"
        for value in ("en", "fr", "en"):
            page.goto(site.url(f"login?{value}"))
            hub.put(f"/hosts/{FIRST_PARTY}", json=hub.json(f"/hosts/{FIRST_PARTY}"))
            assert saved() == {"__Secure-a": "1", "lax": "1", "token": value}
        page.goto(site.url("logout"))
        assert "token" not in saved()
        hub.delete(f"/hosts/{FIRST_PARTY}")
        assert saved() == {"lax": "1"}
    assert "not sent: __Secure-a" in hub.get(f"/jobs/{page.job_id}/log.txt").text


def test_an_attached_job_does_not_undo_a_logout(hub, site, login):
    kept = hub.capture(site.url("login?abc"), keep_session=True).job
    hub.post(f"/sessions/{kept['session_id']}/navigate", json={"url": site.url("logout")})
    assert "[]" in hub.capture(site.url("me"), attach_to_job=kept["job_id"]).html
    hub.delete(f"/sessions/{kept['session_id']}")
    assert "[]" in hub.capture(site.url("me"), attach_to_job=kept["job_id"]).html
    assert hub.results(kept["job_id"]).receipt["final_url"] == site.url("login?abc")
