"""The receipt's verdict on the page as a whole."""

import pytest

from tests.support.processes import free_port
from tests.support.site import FIRST_PARTY, THIRD_PARTY

LOGIN_FORM = "<form><input name=user><input type=password></form>"


@pytest.mark.parametrize(
    ("status", "outcome"), [(404, "gone"), (410, "gone"), (403, "blocked"), (429, "blocked"), (500, "failed")]
)
def test_error_pages_are_kept_as_seen(hub, site, status, outcome):
    home = site.page("home", "home")
    page = f"<h1>Sorry</h1><script>setTimeout(() => location = '{home}', 9000)</script>"
    capture = hub.capture(site.page(page, status=status))
    assert (capture.outcome, capture.receipt["http_status"]) == (outcome, status)
    assert capture.job["status"] == ("failed" if outcome == "failed" else "completed")
    assert "Sorry" in capture.html


@pytest.mark.parametrize(
    ("status", "headers", "outcome"),
    [(404, {}, "gone"), (401, {"WWW-Authenticate": 'Basic realm="x"'}, "blocked"), (204, {}, "complete")],
)
def test_answers_without_a_body(hub, site, status, headers, outcome):
    assert hub.capture(site.file("", "", "text/html", status, headers)).outcome == outcome


@pytest.mark.parametrize(
    ("markup", "outcome"),
    [
        ("<title>Just a moment...</title>Please wait", "blocked"),
        ("<h1>Verify you are human</h1>", "blocked"),
        ("<p>あなたが人間であることを確認しています", "blocked"),
        (f"<h1>Please sign in to view this post</h1>{LOGIN_FORM}", "blocked"),
        (
            f"<title>Just a moment</title><h1>Why sites ask to verify you are human</h1><p>{'An essay. ' * 400}",
            "complete",
        ),
        ("<input name=email><textarea></textarea>Please confirm you are not a robot", "complete"),
        (f"<h1>Our shop</h1><aside>{LOGIN_FORM}</aside>", "complete"),
    ],
)
def test_walls_served_as_200(hub, site, markup, outcome):
    assert hub.capture(site.page(markup)).outcome == outcome


def test_redirect_to_a_login_page(hub, site):
    login = site.page(LOGIN_FORM, "login")
    assert hub.capture(site.file("secret", "", "text/html", 302, {"Location": login})).outcome == "blocked"
    assert hub.capture(login).outcome == "complete"
    notes = site.page("<input placeholder=Search>", "session-notes")
    assert hub.capture(site.file("old", "", "text/html", 301, {"Location": notes})).outcome == "complete"


def test_the_sites_own_errors_are_listed_without_blame(hub, site):
    broken = site.file("api", "oops", "text/plain", 500)
    foreign = site.file("foreign", "{}", "application/json", host=THIRD_PARTY)
    page = f"""<img src=absent.png><img src={site.image(expect=False, host=THIRD_PARTY)}>
        <script>fetch('{broken}'); fetch('{foreign}')</script>"""
    capture = hub.capture(site.page(page, headers={"Content-Security-Policy": "img-src 'self'"}))
    capture.assert_complete(site)
    assert [capture.resource(url)["outcome"] for url in (site.url("absent.png"), broken)] == ["http_error"] * 2
    assert "csp" in capture.resource(site.url("1.png", THIRD_PARTY))["reason"]


def test_redirects_are_part_of_the_record(hub, site):
    final = site.page("here", "final", host=THIRD_PARTY)
    receipt = hub.capture(site.file("", "", "text/html", 301, {"Location": final})).receipt
    seen = [(each["url"], each["status"], each["remote_ip"]) for each in receipt["resources"]]
    assert seen == [(site.url(), 301, FIRST_PARTY), (final, 200, THIRD_PARTY)]


def test_nobody_listening(hub, site):
    dead = f"http://{FIRST_PARTY}:{free_port()}/a.png"
    capture = hub.capture(dead)
    assert (capture.job["status"], capture.outcome) == ("failed", "failed")
    assert "connection refused" in capture.job["error"]
    assert capture.get("archive.wacz").status_code == 404
    assert hub.capture(site.page(f"<img src={dead}>")).outcome == "partial"


def test_no_answer(hub, site):
    capture = hub.capture(site.route("", lambda request: request.hang()), wait_seconds=1)
    assert (capture.outcome, capture.receipt["limits_hit"]) == ("failed", ["wait_seconds"])


def test_a_document_that_never_ends_is_shown_as_far_as_it_came(hub, site):
    def answer(request):
        request.begin("text/html")
        request.chunk(f"<h1>So far</h1><img src={image}>{' ' * 2000}".encode())
        request.hang()

    image = site.image()
    capture = hub.capture(site.route("", answer), wait_seconds=2)
    assert capture.outcome == "partial"
    assert "So far" in capture.html
    assert not capture.lacks(site)


def test_redirect_loop(hub, site):
    capture = hub.capture(site.file("", "", "text/html", 302, {"Location": site.url()}))
    assert capture.outcome == "failed"
    assert "TOO_MANY_REDIRECTS" in capture.receipt["reason"]
