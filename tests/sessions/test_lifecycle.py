import re
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from paprika_client import PaprikaError
from tests.support.hub import eventually

FOR_EVER = "new Promise(() => {})"


@pytest.fixture
def threads():
    with ThreadPoolExecutor(8) as threads:
        yield threads


def info(hub, session):
    return hub.get(f"/sessions/{session.session_id}")


def occupy(hub, threads, session):
    action = threads.submit(session.evaluate, FOR_EVER, await_promise=True, timeout_s=3600)
    eventually(lambda: info(hub, session).json()["current_action"] == "evaluate")
    return action


def test_a_session_from_start_to_end(hub, site):
    url = site.page("hello")
    opened = hub.post("/sessions", json={"initial_url": url, "headless": True, "lane_hint": 2}).json()
    assert re.fullmatch(r"ses_[\w-]{22}", opened["session_id"])
    expected = {"state": "idle", "visited_count": 1, "idle_ttl_s": 300, "detached": False, "novnc_url": None}
    assert opened.items() >= expected.items()
    path, job = f"/sessions/{opened['session_id']}", f"/jobs/{opened['job_id']}"
    assert opened["session_id"] in [each["session_id"] for each in hub.json("/sessions")["sessions"]]
    assert (hub.json(job)["status"], hub.json(f"{job}/sessions")["count"]) == ("running", 1)
    assert hub.json(f"{path}/state")["result"] == {
        "url": url,
        "title": "",
        "lane_idx": opened["lane_idx"],
        "visited_count": 1,
    }
    assert hub.json("/workers")["workers"][0]["in_flight"] >= 1
    assert hub.post(f"{path}/click", json={"selecter": "a"}).json()["errors"].keys() == {"selector", "selecter"}
    kept = hub.post(f"{path}/keepalive", json={"idle_ttl_s": 1, "absolute_ttl_s": 10**9}).json()
    assert (kept["idle_ttl_s"], kept["absolute_ttl_s"], kept["detached"]) == (60, 604800, True)

    assert hub.delete(path).json() == {"session_id": opened["session_id"], "closed": True}
    for reply in (hub.get(path), hub.delete(path), hub.post(f"{path}/reload")):
        assert (reply.status_code, "it was closed" in reply.json()["detail"]) == (404, True)
    assert (hub.json(job)["status"], hub.json(job)["outcome"]) == ("completed", "complete")
    assert "hello" in hub.get(f"{job}/page.html").text
    assert f"Opening {url}" in hub.get(f"{job}/log.txt").text


def test_requests_that_cannot_be_met(hub, site):
    before = hub.json("/jobs")["total"]
    for request, status in (({"worker_id": "nobody"}, 404), ({"cookies_from": "unknown.example"}, 400)):
        assert hub.post("/sessions", json=request).status_code == status
    assert hub.json("/jobs")["total"] == before
    refused = hub.post("/sessions", json={"initial_url": site.url("", "127.0.0.3"), "headless": True})
    assert (refused.status_code, "PAPRIKA_ALLOW_NETWORKS" in refused.text) == (502, True)
    assert hub.get("/sessions/ses_none/outline").status_code == 404


def test_a_named_job_gathers_sessions_and_keeps_state(hub, site):
    for number in (1, 2):
        site.file("logo.png", f"version {number}", "image/png")
        url = site.page(f"<img src=logo.png><img src={site.image('same.png')}>")
        with hub.sdk.session(url, parent_job_id="調査 001", headless=True) as page:
            assert hub.sdk.get_job("調査 001")["status"] == "running"
            assert page.get_state("seen") == (None if number == 1 else {"n": [1]})
            page.set_state("seen", {"n": [number]})
            assert hub.put(f"/sessions/{page.session_id}/state/a b", json={"data": 1}).status_code == 400
        assert hub.sdk.wait_job("調査 001", timeout=0)["job_id"] == page.job_id
    images = hub.sdk.job_images(page.job_id, details=True)
    bodies = sorted(hub.get(image["href"]).content[:9] for image in images)
    assert (len(bodies), bodies[:2]) == (3, [b"version 1", b"version 2"])
    assert hub.get(f"/jobs/{page.job_id}/log.txt").text.count("ended: it was closed") == 2
    assert hub.post(f"/jobs/{page.job_id}/retry").status_code == 409


@pytest.mark.parametrize("ttl", ["idle_ttl_s", "absolute_ttl_s"])
def test_a_session_expires_but_not_during_an_action(hub, ttl):
    page = hub.sdk.open_session(headless=True, **{ttl: 2})
    assert page.evaluate("new Promise((done) => setTimeout(done, 2500, 1))", await_promise=True) == 1
    eventually(lambda: info(hub, page).status_code == 404)
    assert ttl in info(hub, page).json()["detail"]
    page.close()


def test_actions_take_turns_and_looks_do_not(hub, threads):
    with hub.sdk.session(headless=True) as page, hub.sdk.session(headless=True) as other:
        script = (
            "async () => { const was = window.n | 0; await new Promise((done) => setTimeout(done, 30)); n = was + 1 }"
        )
        list(threads.map(page.evaluate, [script] * 8))
        assert page.evaluate("n") == 8

        action = occupy(hub, threads, page)
        assert (info(hub, page).json()["state"], info(hub, page).json()["badge"]) == ("running", "RUNNING")
        assert page.screenshot().startswith(b"\x89PNG") and other.evaluate("2") == 2
        with pytest.raises(PaprikaError, match="not run"):
            page.evaluate("n++", timeout_s=0.2)
        page.close()
        with pytest.raises(PaprikaError, match="it was closed"):
            action.result()


@pytest.mark.parametrize("method, ending", [("POST", "/cancel"), ("DELETE", "")])
def test_ending_a_job_closes_its_sessions(hub, site, threads, method, ending):
    page = hub.sdk.open_session(site.page(f"<img src={site.image()}>"), headless=True)
    action = occupy(hub, threads, page)
    hub.request(method, f"/jobs/{page.job_id}{ending}").raise_for_status()
    assert info(hub, page).status_code == 404
    assert action.exception().status_code == 404
    if ending:
        assert hub.status(page.job_id) == "cancelled"
        assert not hub.results(page.job_id).lacks(site)


def test_a_dead_browser_is_reported_and_loses_nothing(hub, shared_stack, site, threads):
    page = hub.sdk.open_session(site.page(f"<img src={site.image()}>"), headless=True)
    action = occupy(hub, threads, page)
    for browser in shared_stack.browsers():
        browser.kill()
    assert (action.exception().status_code, "the browser died" in str(action.exception())) == (502, True)
    assert "the browser died" in info(hub, page).json()["detail"]
    job = hub.finish(page.job_id)
    assert (job.lacks(site), job.receipt["reason"]) == ([], "a session ended early: the browser died")
    with hub.sdk.session(headless=True) as successor:
        assert successor.evaluate("1") == 1


def test_a_session_goes_ahead_of_queued_jobs(hub, site, threads):
    stuck = site.page("<img src=stuck>")
    site.route("stuck", lambda request: request.hang())
    jobs = hub.submit_many([stuck] * 6, wait_seconds=600, max_wait_seconds=600)
    eventually(lambda: site.hits("stuck") == 3)
    sessions = hub.json("/jobs", mode="session")["total"]
    with pytest.raises(httpx.ReadTimeout):
        hub.post("/sessions", json={}, timeout=0.5)
    eventually(lambda: hub.json("/jobs", mode="session")["total"] == sessions, 20)  # it went with its caller
    opening = threads.submit(hub.sdk.open_session, headless=True, worker_id=hub.sdk.list_workers()[0]["worker_id"])
    eventually(lambda: hub.json("/jobs", mode="session")["total"] > sessions)
    hub.sdk.cancel_job(jobs[0])
    with opening.result():
        assert [hub.status(job) for job in jobs[3:]] == ["queued"] * 3
        for job in reversed(jobs):
            hub.sdk.cancel_job(job)


def test_the_next_session_finds_nothing_of_the_last(hub, site):
    url = site.page("<input value=secret>")
    with hub.sdk.session(url, headless=True) as page:
        page.evaluate("document.cookie = 'a=1'; localStorage.a = 1")
        page.locator("input").press("Ctrl+A")
        page.press("Ctrl+C")
        page.press("Ctrl+V", count=2)
        assert page.input_value("input") == "secretsecret"

    def same_lane():
        session = hub.sdk.open_session(url, headless=True, lane_hint=page.lane_idx)
        return session if session.lane_idx == page.lane_idx else (session.close(), time.sleep(0.5))[0]

    with eventually(same_lane) as successor:
        successor.fill("input", "")
        successor.press("Ctrl+V")
        assert successor.evaluate(
            "[document.cookie, localStorage.length, document.all.length && document.querySelector('input').value]"
        ) == ["", 0, ""]
