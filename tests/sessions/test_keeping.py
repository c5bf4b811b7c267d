import io
import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from paprika.capture.archive.extent import Extent
from tests.support.hub import eventually
from tests.support.processes import tool
from tests.support.site import THIRD_PARTY, sha256
from tests.support.streams import make_stream, player, probe, serve_live, serve_stream


@pytest.mark.parametrize("headless", [True, False])
def test_all_that_a_session_loads_ends_up_in_one_archive(hub, site, tmp_path, headless):
    style = site.file("style.css", "p {}", "text/css")
    frame = site.page(f"<img src={site.image()}>", "frame", host=THIRD_PARTY)
    popup = site.page(f"<img src={site.image()}>", "popup")
    film = site.expected["film.mp4"] = make_stream("mp4")["master.mp4"]
    site.route("film.mp4", lambda request: request.send_range(film, "video/mp4", 4000))
    site.file("report.pdf", b"%PDF" + bytes(3 << 20), "application/pdf")
    first = site.page(
        f"<title>One</title><link rel=stylesheet href={style}><iframe src={frame}></iframe><video src=film.mp4>"
    )
    second = site.page(
        f"""<link rel=stylesheet href={style}><button onclick="show('{site.image("late.png")}')">More</button>
        <a href={popup} target=_blank>Pop</a> <a href=report.pdf>Report</a><p style='height:3000px'>""",
        "second",
    )
    with hub.sdk.session(first, headless=headless) as page:
        assert len(page.save_assets(tmp_path / "images")) == 1
        assert page.evaluate("frames.length") == 1
        page.goto(second)
        before = page.network()["next"]
        page.click("text=More")
        assert [path.name for path in page.save_assets(tmp_path / "images")] == ["late.png"]
        assert [(each["url"], each["saved"]) for each in page.network(since=before)["entries"]] == [
            (site.url("late.png"), True)
        ]
        page.outline()
        names = page.capture("step/2")
        page.click("text=Pop")
        eventually(lambda: len(page.refresh()) == 2)
        page[1].wait_for_load_state()
        page.click("text=Report")
    job = hub.results(page.job_id)
    job.assert_complete(site)
    assert [each["url"] for each in job.receipt["resources"]].count(style) == 1
    assert hub.json(f"/jobs/{job.id}/visited")["visited_urls"] == [first, second, popup]
    assert (names["html_name"], names["png_name"]) == ("step_2.html", "step_2.png")
    markup = job.get("assets/step_2.html").text
    assert "late.png" in markup and "data-paprika-id" not in markup
    assert Image.open(io.BytesIO(job.get("assets/step_2.png").content)).height > 3000
    assert 'button "More"' in job.get(f"assets/{names['axtree_name']}").text

    (path := tmp_path / "session.wacz").write_bytes(job.archive)
    subprocess.run([tool("wacz"), "validate", "-f", path], check=True, capture_output=True)
    assert job.get("archive.wacz", headers={"Range": "bytes=100-4000099"}).content == job.archive[100:4000100]
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        pages = [json.loads(line) for line in archive.read("pages/pages.jsonl").splitlines()[1:]]
        assert (pages[0]["url"], pages[0]["title"], pages[1]["url"]) == (first, "One", second)
        for line in archive.read("indexes/index.cdxj").splitlines():
            entry = json.loads(line.split(b" ", 2)[2])
            assert archive.read(f"archive/{entry['filename']}")[int(entry["offset"]) :].startswith(b"\x1f\x8b")
        for file in json.loads(archive.read("paprika/files.json")):
            extent = Extent(file["offset"], file["length"], file["compressed"])
            data = extent.read(lambda offset, length: [job.archive[offset : offset + length]], 0, file["size"])
            assert sha256(b"".join(data)) == file["sha256"]


def test_a_gap_shows_in_the_receipt(hub, site):
    site.route("cut.png", lambda request: (request.begin("image/png", length=999), request.drop()))
    with hub.sdk.session(site.page("<img src=cut.png>"), headless=True) as page:
        page.goto(site.page("", "next"))
    job = hub.results(page.job_id)
    assert (job.job["outcome"], job.outcome, "cut.png" in job.receipt["reason"]) == ("partial", "partial", True)


def test_a_typed_password_is_stored_nowhere(hub, shared_stack, site, capsys):
    password = 'Tr0ub4dor &"ä/+'
    site.route("login", lambda request: request.send("welcome", "text/html"))
    form = """<form action=login method=post><input name=user value=alice><input type=password name=password id=p
      oninput="this.setAttribute('value', this.value)"><button>In</button></form>"""
    with hub.sdk.session(site.page(form), headless=True) as page:
        page.locator("#p").type(password)
        page.evaluate(
            "() => fetch('login?p=' + encodeURIComponent(p.value),"
            " {method: 'POST', body: JSON.stringify({p: p.value})})"
        )
        page.capture()
        page.click("button")
        page.goto(site.page(form.replace("post", "get"), "get"))
        page.fill("#p", password)
        page.press("Enter")
        listed = json.dumps(page.network())
    job = hub.results(page.job_id)
    with zipfile.ZipFile(io.BytesIO(job.archive)) as archive:
        stored = b"".join(archive.read(name) for name in archive.namelist())
    stored += b"".join(f"{record.rec_headers}{record.http_headers}".encode() + body for record, body in job.records)
    texts = listed, json.dumps(job.receipt), job.get("log.txt").text, job.get("result").text, *capsys.readouterr()
    assert b"Tr0ub4dor" not in stored + "".join((*texts, shared_stack.output)).encode()
    assert b"user=alice&password=[redacted]" in stored and b'{"p":"[redacted]"}' in stored


def test_download_video(hub, site):
    stream = serve_stream(site, admits=lambda request: "pass=ok" in request.headers.get("Cookie", ""))
    url = site.page(player(site, stream), headers={"Set-Cookie": "pass=ok"})
    with hub.sdk.session(url, headless=True) as page:
        page.wait_for_load_state("networkidle")
        page.assets()
        result = page.download_video()
        assert (result["ok"], result["file_count"]) == (True, 1), result
        video = probe(hub.get(f"/jobs/{page.job_id}/assets/{result['files'][0]}").content)
        assert (video.container, video.frames, round(video.seconds)) == ("mp4", 40, 4)
        page.goto(site.page("no film", "plain"))
        assert page.download_video().items() >= {"ok": False, "files": []}.items()
        assert page.download_video(stream, referer=url)["ok"]
    assert [each["ok"] for each in hub.sdk.job_result(page.job_id)["ytdlp_results"]] == [True, False, True]


def test_cancelling_stops_a_video_download(hub, shared_stack, site):
    with hub.sdk.session(site.page(""), headless=True) as page, ThreadPoolExecutor() as threads:
        download = threads.submit(page.download_video, serve_live(site))
        eventually(lambda: "Video: found" in hub.get(f"/jobs/{page.job_id}/log.txt").text)
        hub.sdk.cancel_job(page.job_id)
        assert "cancelled" in str(download.exception())
    assert not shared_stack.descendants("paprika.capture.video.child")
    assert "video download was cut short" in hub.results(page.job_id).receipt["reason"]
