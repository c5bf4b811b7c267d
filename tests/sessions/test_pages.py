import re

import pytest

from paprika_client import PaprikaError
from tests.sessions.test_input import failure
from tests.support.hub import eventually
from tests.support.processes import free_port
from tests.support.site import FIRST_PARTY, FORBIDDEN, THIRD_PARTY

SHOP = """<h1>Save</h1><ul><li>Tea <b>hot</b><li hidden>Coffee<li>Bob's "juice" >> 2 <button>Buy</button></ul>
<button data-testid=save> Save </button><a href=x title=Help><img alt=Logo width=9 height=9></a>
<table><tr><td>Ann<td>42<i aria-hidden=true>x</i></table><p inert><button>Behind</button></p>
<a href=y><img alt=Floating width=9 height=9 style='float:right'></a><label>Name <input placeholder='Your name'></label>
<x-a id=host></x-a><script>host.attachShadow({mode: 'open'}).innerHTML = '<p class=in><i>Deep</i></p>'</script>"""


@pytest.mark.parametrize("session", ["headless"], indirect=True)
def test_selectors(show):
    page = show(SHOP)
    expected = {
        "li": "li li li",
        "li:visible": "li li",
        "ul > li:has-text('TEA') b": "b",
        "#host .in > i": "i",
        "x-a > p, h1": "h1 p",
        "text=Save": "button",
        "text=dee": "i",
        'text="dee"': "",
        "text=/^tea/i": "li",
        "role=button": "button button",
        "role=button[name=buy]": "button",
        'role=textbox[name="Name"]': "input",
        "role=link[name=Logo]": "a",
        "testid=save": "button",
        "testid=sav": "",
        "placeholder=Your name": "input",
        "label=name": "input",
        "title=Help": "a",
        "alt=Logo": "img",
        "//li/b": "b",
        "li >> nth=-1 >> button": "button",
        "text=Bob's": "li",
        "li >> text=Tea": "li",
        "li >> ul b": "",
        "ul >> > li:visible": "li li",
        "h1 >> :scope": "h1",
        'role=row[name="Ann 42"]': "tr",
        "role=link[name=Floating]": "a",
        "role=button[name=Behind]": "",
    }
    page.evaluate("for (const e of [...document.all, ...host.shadowRoot.querySelectorAll('*')]) e.lang = e.localName")
    found = {each: " ".join(one.get_attribute("lang") for one in page.locator(each).all()) for each in expected}
    assert found == expected
    assert page.get_by_text('Bob\'s "juice" >> 2', exact=False).count() == 1
    assert page.locator("li").filter(has_text="juice").get_by_role("button", name=re.compile("^B")).count() == 1
    assert page.inner_html("li", index=0) == 'Tea <b lang="b">hot</b>'
    assert page.text_content("li", index=-2) == "Coffee"
    assert (page.is_visible(".absent"), page.exists("li[hidden]"), page.is_editable("input")) == (False, True, True)


def test_the_outline_reaches_into_frames(show, site):
    inner = site.page(
        "<p style='height:1500px'><button onclick='this.textContent = event.isTrusted'>Deep</button>", "in"
    )
    middle = site.page(
        f"<input placeholder=Card><p style='height:500px'></p><iframe src={inner}></iframe>", "middle", host=THIRD_PARTY
    )
    page = show(
        f"""<a href=''>Home</a><a href=other>Say "hi"</a><button hidden>No</button><input type=password value=hunter2>
        <p style='height:2000px'></p><iframe src={middle} style='border:9px solid;height:700px;width:500px'></iframe>"""
    )
    lines = page.outline().splitlines()
    assert [line.partition(" ")[2] for line in lines] == [
        f'a "Home" href={site.url()} visited=true',
        f'a "Say \\"hi\\"" href={site.url("other")}',
        'input "" type=password filled=true',
        'input "Card" type=text',
        'button "Deep"',
    ]
    card, deep = (f'[data-paprika-id="{re.search("[0-9]+", line)[0]}"]' for line in lines[-2:])
    page.fill(card, "4242")
    page.click(deep)
    assert (page.input_value(card), page.text_content(deep)) == ("4242", "true")
    assert page.frame_locator("iframe").get_by_placeholder("Card").input_value() == "4242"
    assert not page.exists("text=true")


def test_history(session, site):
    first, second, third = (site.page(f"<title>{name}</title>", name) for name in "abc")
    page = session.open(first)
    page.goto(second)
    arrival = page.goto(third)["result"]
    assert (arrival["title"], arrival["http_status"]) == ("c", 200)
    steps = page.back, page.go_forward, page.forward, page.history_first, page.back, page.reload
    assert [(step(), page.title())[1] for step in steps] == list("bccaaa")
    assert site.hits("a") >= 2
    page.goto(f"{first}#part")
    assert page.url == page.state()["url"] == f"{first}#part"
    assert page.visited_urls()[-3:] == [first, second, third]
    page.close()


def test_pages_that_do_not_load(show, site):
    page = show("")
    assert page.goto(site.url("nowhere"))["result"]["http_status"] == 404
    assert page.goto(site.file("bare", "", "text/html", 500))["result"]["http_status"] == 500
    assert "PAPRIKA_ALLOW_NETWORKS" in failure(page.goto, site.url("", FORBIDDEN)).status
    assert "connection refused" in failure(page.goto, f"http://127.0.0.1:{free_port()}/").status
    assert not page.exists("a")
    assert "timed out" in failure(page.goto, site.route("stuck", lambda request: request.hang()), timeout_s=0.5).status
    with pytest.raises(PaprikaError, match="not an http"):
        page.goto("file:///etc/hostname")
    assert page.goto(site.url())["result"]["http_status"] == 200
    assert site.web.connections[FORBIDDEN] == 0


def test_evaluate(show):
    page = show("")
    expected = {
        "({a: [1, null, '日本']})": {"a": [1, None, "日本"]},
        "() => 1 + 1": 2,
        "async function () { return 3 }": 3,
        "function f() { return 4 }; f()": 4,
        "(() => 5)()": 5,
        "// why\n(a = Number(7)) => a": 7,
        "let z = 8; z": 8,
        "const z = 9; z": 9,
        "undefined": None,
        "NaN": None,
        "2n ** 64n": 2**64,
    }
    assert {source: page.evaluate(source) for source in expected} == expected
    assert page.evaluate("new Promise((done) => setTimeout(done, 9, 6))", await_promise=True) == 6
    assert failure(page.evaluate, "missing.thing").status == "ERR: ReferenceError: missing is not defined"
    assert (
        "SyntaxError" in failure(page.evaluate, "() => (window.runs = (window.runs | 0) + 1, JSON.parse('{'))").status
    )
    assert "has been stopped" in failure(page.evaluate, "for (;;);", timeout_s=0.3).status
    assert page.evaluate("runs") == 1


def test_waiting_and_links(show, site):
    page = show(
        """<a href=one#x rel=next target=_top>One</a><a href='mailto:a@example.com'>m</a><a href=javascript:0>j</a>
        <a id=old href=old>Old</a>"""
    )
    assert len(page.links()) == 2
    page.evaluate("setTimeout(() => old.outerHTML = '<hr>', 1700)")
    assert page.wait_for_selector("hr") and page.locator("#old").wait_for(state="detached")
    assert page.links() == [{"href": site.url("one#x"), "text": "One", "target": "_top", "rel": "next"}]
    assert "is visible" in failure(page.wait_for_selector, "hr", state="hidden", timeout=1.5).status


def test_tabs(show, site):
    site.page("<title>Pop</title><button onclick='opener.answer = 1; window.close()'>Done</button>", "pop")
    session = show(
        "<title>Main</title><a href=pop target=_blank>a</a><button onclick=\"window.open('pop')\">b</button>"
    )
    session.click("a")
    session.click("button")
    eventually(lambda: [tab.title() for tab in session.refresh()] == ["Main", "Pop", "Pop"])
    assert (len(session), session.title(), session[0].page_id) == (3, "Main", "p_default")
    assert session[1].screenshot() != session.screenshot()
    popup = session[2]
    assert session.switch(2)["default_page_id"] == popup.page_id == session.page_id
    session.click("button")
    eventually(lambda: len(session.refresh()) == 2)
    assert session.evaluate("answer") == 1
    with pytest.raises(PaprikaError, match="no tab"):
        popup.title()
    assert session.close_popups() == 1
    with pytest.raises(PaprikaError, match="PAPRIKA_ALLOW_NETWORKS"):
        session.open(site.url("", FORBIDDEN))
    eventually(lambda: len(session.refresh()) == 1)


@pytest.mark.parametrize("host", [FIRST_PARTY, THIRD_PARTY])
def test_a_pop_up_can_be_used_before_it_has_loaded(show, site, host):
    markup = "<a href=more onclick='this.id = 1; return false'>More</a>"
    url = site.route("pop", lambda request: (request.pause(2), request.send(markup, "text/html")), host)
    session = show(f"<button onclick=\"window.open('{url}')\">b</button>")
    session.click("button")
    popup = eventually(lambda: session.refresh()[1:])[0]
    popup.click("a")
    assert (popup.get_attribute("a", "id"), popup.links(urls_only=True)) == ("1", [site.url("more", host)])
    assert popup.capture()["url"] == url


def test_a_slow_frame_is_waited_for(show, site):
    site.route("frame", lambda request: (request.pause(2), request.send("<p>late", "text/html")))
    page = show("<button onclick=\"document.body.innerHTML = '<iframe src=frame></iframe>'\">b</button>")
    page.click("button")
    assert page.inner_text("iframe >> p") == "late"


def test_a_file_that_a_page_makes_is_kept(show, tmp_path):
    page = show(
        "<a download='表 1.csv'>Export</a>"
        "<script>document.querySelector('a').href = URL.createObjectURL(new Blob(['a,b']))</script>"
    )
    page.click("a")
    eventually(lambda: page.save_assets(tmp_path, kind="other") and (tmp_path / "表_1.csv").exists(), 10)
    assert (tmp_path / "表_1.csv").read_text() == "a,b"


def test_controls_work_where_no_script_may_run(show, site):
    inner = site.page("<input type=checkbox><input id=t>", "inner")
    page = show(
        f"<span><iframe sandbox src={inner}></iframe></span><select><option>a<option>b</select><input type=radio>"
    )
    frame = page.frame_locator("iframe")
    frame.locator("[type=checkbox]").check(timeout_s=10)
    frame.locator("#t").fill("text", timeout_s=10)
    assert (frame.locator("[type=checkbox]").is_checked(), frame.locator("#t").input_value()) == (True, "text")
    page.click("span")
    page.click("select")
    page.press("Escape")
    page.check("[type=radio]")
