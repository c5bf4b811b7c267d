"""Every response, byte for byte, or an honest word on why not."""

import gzip
import io
import os
import random
import wave

import pytest

from tests.support.site import THIRD_PARTY, picture, sha256


def noise(megabytes):
    return random.Random(megabytes).randbytes(1 << 20) * megabytes


def sound(megabytes):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 44100, 0, "NONE", ""))
        writer.writeframes(noise(megabytes))
    return file.getvalue()


def chunked(body, mime, end=True):
    def answer(request):
        request.begin(mime)
        for start in range(0, len(body), 1 << 20):
            request.chunk(body[start : start + (1 << 20)])
        request.chunk(b"") if end else request.drop()

    return answer


def cut_short(body, mime, times=1000):
    def answer(request):
        request.begin(mime, length=len(body))
        request.wfile.write(body if request.count > times else body[: len(body) // 2])
        request.drop()

    return answer


def test_text_is_kept_as_sent(hub, site):
    script = site.file("a.js", "document.title='髙橋①'".encode("cp932"), "text/javascript; charset=shift_jis")
    css = site.file("a.css", b"\xef\xbb\xbf/* \xff\xfe\r\n */", "text/css")
    markup = f"<meta charset=shift_jis><script src={script}></script><link rel=stylesheet href={css}>表示"
    capture = hub.capture(site.file("", markup.encode("cp932"), "text/html"))
    capture.assert_complete(site)
    assert capture.resource(script)["sha256"] == sha256(site.expected["a.js"])
    assert capture.get("assets/a.css").content == site.expected["a.css"]
    assert capture.get("page.html").content.decode().startswith("\ufeff")
    assert "髙橋①" in capture.html


def test_compressed_responses_are_stored_decoded(hub, site):
    site.expected["a.css"] = css = f"body{{background:url({site.image()})}}".encode()
    url = site.file("a.css", gzip.compress(css), "text/css", headers={"Content-Encoding": "gzip"}, expect=False)
    capture = hub.capture(site.page(f"<link rel=stylesheet href={url}>"))
    capture.assert_complete(site)
    headers = next(record.http_headers for record, payload in capture.records if payload == css)
    assert (headers["Content-Encoding"], headers["X-Archive-Orig-Content-Encoding"]) == (None, "gzip")


def test_guarded_and_one_time_files(hub, site):
    def guarded(name, check):
        site.expected[name] = picture(name)
        return site.route(
            name, lambda r: r.send(*((picture(name), "image/png") if check(r) else ("", "text/plain", 403)))
        )

    once = guarded("once", lambda request: request.count == 1)
    other = guarded("other", lambda r: r.headers["Cookie"] == "pass=s3cret" and r.headers["Referer"] == site.url())
    page = site.page(f"<img src={once} srcset='{other} 3x'>", headers={"Set-Cookie": "pass=s3cret; HttpOnly"})
    hub.capture(page).assert_complete(site)


def test_secrets_stay_out_of_the_archive(hub, site):
    api = site.file("api", "{}", "application/json", headers={"Set-Cookie": "b=second-secret"})
    code = f"fetch('{api}', {{headers: {{Authorization: 'Bearer ' + 'third' + '-secret'}}}})"
    capture = hub.capture(site.page(f"<script>{code}</script>", headers={"Set-Cookie": "a=first-secret"}))
    heads = "".join(str(record.http_headers) for record, _ in capture.records)
    assert "Authorization: [redacted]" in heads
    assert "-secret" not in heads


@pytest.mark.parametrize("reading", ["arrayBuffer", "blob"])
@pytest.mark.parametrize("framing", ["length", "chunks", "chunked json"])
def test_large_bodies(hub, site, reading, framing):
    site.expected["big"] = body = noise(50)
    mime = "application/json" if "json" in framing else "application/octet-stream"
    url = site.file("big", body, mime) if framing == "length" else site.route("big", chunked(body, mime))
    code = f"fetch('{url}').then((r) => r.{reading}()).then(() => show('{site.image()}'))"
    hub.capture(site.page(f"<script>{code}</script>")).assert_complete(site)


def test_a_large_body_that_the_page_stops_reading(hub, site):
    url = site.file("big", noise(90), "application/octet-stream", expect=False)
    code = f"fetch('{url}').then(async (r) => {{ const b = r.body.getReader(); await b.read(); b.cancel() }})"
    hub.capture(site.page(f"<script>{code}</script>")).assert_complete(site)


def test_synchronous_request_of_unknown_length(hub, site):
    site.expected["text"] = b"hello"
    url = site.route("text", chunked(b"hello", "text/plain"))
    code = f"const x = new XMLHttpRequest(); x.open('GET', '{url}', false); x.send()"
    hub.capture(site.page(f"<script>{code}</script>")).assert_complete(site)


@pytest.mark.parametrize("how", ["fetched", "opened"])
def test_a_body_past_the_limit_is_cut_and_named(hub, site, how):
    url = site.file("huge", noise(110), "application/octet-stream")
    page = site.page(f"<script>fetch('{url}').then((r) => r.arrayBuffer())</script>")
    capture = hub.capture(page if how == "fetched" else url)
    assert (capture.outcome, capture.receipt["limits_hit"]) == ("partial", ["max_body_bytes"])
    assert (capture.resource(url)["outcome"], capture.resource(url)["size"]) == ("truncated", 100 << 20)


@pytest.mark.parametrize("always_ranged", [False, True])
def test_ranged_media_becomes_one_whole_file(hub, site, always_ranged):
    site.expected["a.wav"] = body = sound(6)

    def answer(request):
        linked_from_here = request.headers["Referer"] == site.url("/")
        request.send_range(body if linked_from_here else b"no hotlinking", "audio/wav", 1 << 20, always_ranged)

    url = site.route("a.wav", answer, THIRD_PARTY)
    policy = {"Content-Security-Policy": "connect-src 'none'"}
    capture = hub.capture(site.page(f"<audio src={url} preload=metadata></audio>", headers=policy))
    capture.assert_complete(site)
    assert (capture.resource(url)["status"], capture.assets["a.wav"]["kind"]) == (200, "audio")


def test_large_media_from_a_server_without_ranges(hub, site):
    page = site.page(f"<audio src={site.file('a.wav', sound(30), 'audio/wav')} preload=metadata></audio>")
    hub.capture(page).assert_complete(site)


@pytest.mark.parametrize("later", [("", "text/plain", 403), ("<p>Expired", "text/html"), ("stand-in", "video/mp4")])
def test_a_range_whose_whole_cannot_be_had(hub, site, later):
    def answer(request):
        request.send_range(noise(2), "video/mp4", 1000) if request.count == 1 else request.send(*later)

    url = site.route("clip", answer)
    capture = hub.capture(site.page(f"<script>fetch('{url}', {{headers: {{Range: 'bytes=0-99'}}}})</script>"))
    assert capture.outcome == "partial"
    assert url in capture.receipt["reason"]


def test_play_videos_lets_a_player_load(hub, site):
    url = site.file("a.wav", sound(1), "audio/wav")
    page = site.page(f"<video src={url} preload=none></video>")
    assert hub.capture(page).lacks(site) == ["a.wav"]
    hub.capture(page, play_videos=True).assert_complete(site)


def test_a_picture_that_breaks_off_once_is_fetched_again(hub, site):
    site.expected["a.png"] = picture("a")
    url = site.route("a.png", cut_short(picture("a"), "image/png", times=1))
    capture = hub.capture(site.page(f"<img src={url}>"))
    capture.assert_complete(site)
    assert capture.resource(url)["outcome"] == "stored"


def test_a_script_that_breaks_off_once_still_runs(hub, site):
    code = f"show('{site.image()}')".encode()
    url = site.route("a.js", cut_short(code, "text/javascript", times=1))
    hub.capture(site.page(f"<script src={url}></script>")).assert_complete(site)


@pytest.mark.parametrize("framing", ["length", "chunks"])
@pytest.mark.parametrize("role", ["picture", "page", "file"])
def test_a_body_that_always_breaks_off_is_truncated(hub, site, framing, role):
    mime = {"picture": "image/png", "page": "text/html", "file": "application/zip"}[role]
    body = picture("a") + bytes(5000) if role == "picture" else b"<p>text" * 1000
    url = site.route("cut", cut_short(body, mime) if framing == "length" else chunked(body, mime, end=False))
    capture = hub.capture(site.page(f"<img src={url}>") if role == "picture" else url)
    assert capture.outcome == "partial"
    assert {each["outcome"] for each in capture.receipt["resources"] if each["url"] == url} == {"truncated"}
    assert not capture.assets


@pytest.mark.parametrize("host", ["127.0.0.1", THIRD_PARTY])
def test_html_in_place_of_a_picture(hub, site, host):
    url = site.file("a.jpg", "<!doctype html><h1>No hotlinking</h1>", "text/html", host=host)
    capture = hub.capture(site.page(f"<img src={url}>"))
    assert capture.resource(url)["outcome"] == "wrong_type"
    assert not capture.assets


@pytest.mark.parametrize(
    ("mime", "megabytes", "framing"),
    [
        ("application/pdf", 1, "length"),
        ("application/zip", 20, "length"),
        ("text/csv", 1, "chunks"),
        ("video/mp4", 1, "length"),
        ("image/png", 0, "length"),
    ],
)
def test_a_url_that_is_a_file(hub, site, mime, megabytes, framing):
    site.expected["doc"] = body = noise(megabytes) or picture("a")
    url = site.file("doc", body, mime) if framing == "length" else site.route("doc", chunked(body, mime))
    capture = hub.capture(site.file("go", "", "text/plain", 302, {"Location": url}))
    capture.assert_complete(site)
    assert (capture.receipt["final_url"], capture.receipt["http_status"]) == (url, 200)
    assert [asset["sha256"] for asset in capture.assets.values()] == [sha256(body)]


def test_an_attachment_keeps_its_name_but_not_its_path(hub, site):
    disposition = {"Content-Disposition": "attachment; filename*=UTF-8''..%2F..%2F%E5%A0%B1%E5%91%8A.html"}
    capture = hub.capture(site.file("get", "<h1>report</h1>", "text/html", headers=disposition))
    capture.assert_complete(site)
    assert list(capture.assets) == ["報告.html"]


def test_a_download_that_the_page_starts(hub, site):
    url = site.file("a.zip", noise(12), "application/zip")
    link = site.file("b.zip", noise(1), "application/zip")
    page = f"""<h1>Thanks</h1><a id=a download href={link}></a>
        <script>a.click(); setTimeout(() => location = '{url}', 3000)</script>"""
    capture = hub.capture(site.page(page))
    capture.assert_complete(site)
    assert "Thanks" in capture.html


def test_assets_can_be_left_out(hub, site):
    large = site.file("large.png", picture("a") + bytes(5000), "image/png")
    page = site.page(f"<img src={site.image()}><img src={large}>")
    for options, names in [({"min_asset_size_bytes": 4000}, ["large.png"]), ({"capture_assets": False}, [])]:
        capture = hub.capture(page, **options)
        assert (capture.outcome, list(capture.assets)) == ("complete", names)
        assert capture.resource(site.url("1.png"))["outcome"] == "skipped"


def test_referer(hub, site):
    url = site.route("", lambda request: request.send(f"<p>{request.headers['Referer']}", "text/html"))
    assert "https://example.org/from?x=1" in hub.capture(url, referer="https://example.org/from?x=1").html


@pytest.mark.parametrize("busy", ["for (;;);", "(function next() { fetch('long?' + Math.random()).then(next) })()"])
def test_media_is_completed_even_if_the_page_never_rests(hub, site, busy):
    site.expected["a.wav"] = body = sound(3)
    site.route("long", lambda request: request.send(os.urandom(1000), "application/octet-stream"))
    url = site.route("a.wav", lambda request: request.send_range(body, "audio/wav", 1 << 20))
    capture = hub.capture(site.page(f'<audio src={url} onloadedmetadata="{busy}"></audio>'), max_wait_seconds=2)
    assert (capture.outcome, capture.receipt["limits_hit"]) == ("partial", ["max_wait_seconds"])
    assert not capture.lacks(site)


def test_a_large_body_may_take_longer_than_the_page(hub, site):
    def trickle(request):
        request.begin("application/octet-stream", length=10 << 20)
        for _ in range(10):
            request.wfile.write(noise(1))
            request.pause(0.6)

    site.expected["big"] = noise(1) * 10
    code = f"fetch('{site.route('big', trickle)}').then((r) => r.arrayBuffer()).then(() => show('{site.image()}'))"
    hub.capture(site.page(f"<script>{code}</script>"), max_wait_seconds=4).assert_complete(site)


def test_what_the_page_starts_after_it_was_read_is_not_held_against_it(hub, site):
    def slowly(request):
        if "Range" not in request.headers:
            refetching.append(True)
            request.pause(2)
        request.send_range(body, "audio/wav", 1 << 20)

    body = site.expected["a.wav"] = sound(2)
    refetching = []
    stuck = site.route("stuck", lambda request: request.hang())
    flag = site.route("flag", lambda request: request.send_json(bool(refetching)))
    page = f"""<audio src={site.route("a.wav", slowly)} preload=metadata></audio><script>
        setInterval(async () => (await (await fetch('{flag}')).json()) && fetch('{stuck}'), 200)</script>"""
    hub.capture(site.page(page)).assert_complete(site)
    assert site.hits("stuck")
