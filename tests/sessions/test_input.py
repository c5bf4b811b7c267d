import io

import pytest
from PIL import Image

from paprika_client import PaprikaActionError
from tests.support.site import THIRD_PARTY

NOTE = """<script>window.seen = [];
for (const kind of ['mousedown', 'click', 'dblclick', 'keydown', 'input', 'change'])
  addEventListener(kind, (e) => seen.push([kind, e.composedPath()[0].id, e.isTrusted].join(' ')), true)</script>"""


def failure(action, *arguments, **keywords):
    with pytest.raises(PaprikaActionError) as caught:
        action(*arguments, **keywords)
    return caught.value


def test_input_is_trusted(show):
    page = show(f"{NOTE}<button id=b>Go</button><input id=i>")
    assert page.click("#b")["status"] == "OK"
    page.fill("#i", "a")
    page.type("b")
    assert page.evaluate("seen") == [
        "mousedown b true",
        "click b true",
        "input i true",
        "keydown i true",
        "input i true",
    ]
    page.dblclick("#b")
    assert page.evaluate("seen.at(-1)") == "dblclick b true"


@pytest.mark.parametrize(
    "markup",
    [
        "<script>setTimeout(() => document.body.insertAdjacentHTML('beforeend', BUTTON), 500)</script>",
        "<div hidden id=w>B</div><script>setTimeout(() => w.hidden = false, 1800)</script>",
        "<fieldset disabled id=w>B</fieldset><script>setTimeout(() => w.disabled = false, 300)</script>",
        "B<div id=w style='position:fixed;inset:0'></div><script>setTimeout(() => w.remove(), 300)</script>",
        "<style>@keyframes in {from {margin-left: 900px}}</style><div style='animation: in .6s linear'>B</div>",
        "<div style='height:9000px'></div>B<div style='height:9000px'></div>",
        "<div style='height:200px;overflow:auto'><div style='height:900px'></div>B</div>",
        "<p style='height:3000px'><p style='height:3000px'>B<div style='position:fixed;inset:0 0 30%'></div>",
    ],
    ids=["late", "hidden", "disabled", "covered", "moving", "far down", "in a box", "under a bar"],
)
def test_a_click_waits_until_it_can_land(show, markup):
    button = "<button id=b onclick='window.hits=(window.hits|0)+1'>x</button>"
    page = show(markup.replace("BUTTON", f'"{button}"') if "BUTTON" in markup else markup.replace("B", button))
    page.click("#b")
    assert page.evaluate("window.hits") == 1


def test_a_click_is_not_misled_by_what_its_own_arrival_moves(show):
    style = (
        "<style>nav p {display:none;height:90px;margin:0} nav:hover p {display:block} button {display:block}</style>"
    )
    page = show(f"{style}<nav>Menu<p></nav><button id=a>a</button><button id=b style='height:400px'>b</button>")
    page.evaluate("clicked = []; onclick = (event) => clicked.push(event.target.id)")
    page.hover("nav")
    page.click("#a")
    assert page.evaluate("clicked") == ["a"]


def test_a_page_that_never_comes_does_not_block_the_session(show, site):
    page = show(f"<title>Here</title><a href={site.route('never', lambda request: request.hang())}>on</a>")
    assert "the loading has been stopped" in failure(page.click, "a", timeout_s=3).status
    assert page.title() == "Here"


def test_failures_name_their_cause(show):
    page = show("<button>a</button><div id=veil style='position:fixed;inset:0'></div>")
    assert 'covered by <div id="veil">' in failure(page.click, "button", timeout_s=2).status
    absent = failure(page.click, ".nothing")
    assert (absent.status, absent.elapsed_ms >= 1500) == ("NO_MATCH", True)
    assert "selector is not valid" in failure(page.click, "a[").status
    assert "takes no text" in failure(page.fill, "button", "x").status
    assert "no key" in failure(page.press, "Hyper+Q").status
    assert "outside the window" in failure(page.click_at, 5000, 1).status


@pytest.mark.parametrize(
    "control",
    [
        "<a href=next id=go>on</a>",
        "<form action=next method=post><button id=go>on</button></form>",
        "<button id=go onclick=\"location = 'next'\">on</button>",
        "<button id=go onclick=\"setTimeout(() => location = 'next', 10)\">on</button>",
        "<a href=hop id=go>on</a>",
        "<a href=forward id=go>on</a>",
    ],
    ids=["link", "form", "script", "timer", "redirect", "script redirect"],
)
def test_a_click_that_navigates_returns_with_the_next_page(show, site, control):
    def slowly(request):
        request.pause(0.3)
        request.send("<title>Next</title><script src=late.js></script>", "text/html")

    site.route("next", slowly)
    site.route("late.js", lambda request: (request.pause(0.2), request.send("ready = 1", "text/javascript")))
    site.file("hop", "", "text/html", 302, {"Location": site.url("next", THIRD_PARTY)})
    site.page("<script>location.replace('next')</script>", "forward")
    page = show(control)
    page.click("#go")
    assert page.url.partition("?")[0].endswith("/next")
    assert page.evaluate("[document.title, window.ready]") == ["Next", 1]


def test_clicks_that_lead_nowhere_return(show, site):
    site.file("empty", "", "text/html", 204)
    site.file("file.zip", b"PK" * 99, "application/zip")
    page = show(
        "<a href=#x>1</a> <a href=empty>2</a> <a href=file.zip>3</a> <a href=next onclick='return false'>4</a>"
        "<button onclick=\"window.answer = confirm('?')\">5</button><a href=mailto:a@example.com>6</a> "
        "<button onclick=\"location = 'someapp://open'\">7</button>"
    )
    for number in "1234675":
        page.click(f"text={number}", timeout_s=10)
    assert (page.url, page.evaluate("answer")) == (site.url("#x"), True)


def test_any_text_can_be_typed(show):
    text = "Ab 1+<é> 日本語 👩‍👩‍👧 🎉"
    page = show("<input id=a value=old><textarea id=b></textarea><div id=c contenteditable>old</div>")
    page.fill("#a", text)
    page.locator("#b").type(f"{text}\nmore")
    page.fill("#c", text)
    assert [page.input_value("#a"), page.input_value("#b"), page.inner_text("#c")] == [text, f"{text}\nmore", text]
    page.fill("#a", "")
    assert page.input_value("#a") == ""


def test_keys(show, site):
    site.page("done", "sent")
    page = show("<form action=sent><input name=q id=q value=abcdef></form>")
    field = page.locator("#q")
    field.press("Backspace", count=2)
    page.press("a", modifiers=["Shift"])
    page.press("+")
    assert field.input_value() == "abcdA+"
    page.press("Ctrl+A")
    page.type("z")
    page.press("Enter")
    assert page.url == site.url("sent?q=z")


def test_form_controls(show, tmp_path):
    page = show(
        f"""{NOTE}<label><input type=checkbox id=c style='display:none'> Agree</label><input type=radio id=r>
        <select id=s><option value=1>One<option value=2>Two</select><input type=date id=d><input type=number id=n>
        <input type=file id=f multiple hidden><input type=checkbox id=stuck onclick='return false'>"""
    )
    assert page.check("#c") and page.check("#c") and page.check("#r")
    assert page.is_checked("#c") and page.is_checked("#r")
    assert page.uncheck("#c") and not page.is_checked("#c")
    assert "did not check" in failure(page.check, "#stuck").status
    page.select_option("#s", "Two")
    page.fill("#d", "2030-01-02")
    page.fill("#n", "1.5")
    assert [page.input_value(f"#{each}") for each in "sdn"] == ["2", "2030-01-02", "1.5"]
    assert failure(page.select_option, "#s", "Three").status == "NO_MATCH"
    assert "does not take" in failure(page.fill, "#d", "soon").status
    (path := tmp_path / "報告.txt").write_text("first")
    stored = page.set_input_files("#f", [path, {"name": "../b.txt", "buffer": b"second"}])
    assert stored["result"] == {"files": ["報告.txt", "b.txt"], "count": 2}
    assert page.evaluate("() => Promise.all([...f.files].map((file) => file.text()))") == ["first", "second"]
    assert "change f true" in page.evaluate("seen")


def test_hover_and_drag(show):
    page = show(
        """<style>p b {display:none} p:hover b {display:inline}
        div {position:fixed;top:200px;width:90px;height:90px}</style>
        <p>menu <b>item</b></p><input type=range id=r value=0 style='position:fixed;top:100px;left:0;width:200px'>
        <div draggable=true ondragstart="event.dataTransfer.setData('text', 'load')" style='left:0'></div>
        <div ondragover='return false'
          ondrop="window.got = event.dataTransfer.getData('text')" style='left:300px'></div>"""
    )
    page.hover("#r")
    assert not page.is_visible("b")
    page.hover("p")
    assert page.is_visible("b")
    page.drag(10, 110, 260, 110)
    page.drag(40, 240, 340, 240)
    assert page.evaluate("[r.value, window.got]") == ["100", "load"]


def test_scrolling(show):
    page = show(
        "<textarea style='position:fixed;inset:25%'>" + "\n" * 99 + "</textarea><div style='height:9000px'></div>"
    )
    page.scroll()
    assert page.evaluate("scrollY") == 800
    page.scroll("up", 300)
    assert page.evaluate("scrollY") == 500
    page = show("<div id=app style='position:fixed;inset:0;overflow:auto'><p style='height:9000px'></p><hr></div>")
    page.scroll(pixels=100)
    assert page.evaluate("app.scrollTop") == 100
    page.scroll_into_view_if_needed("hr")
    assert page.evaluate("app.scrollTop") > 7000


def test_the_window_can_be_resized(show):
    page = show(
        "<body style='background:#00f'><button onclick='this.remove()' style='position:fixed;right:0;bottom:0'>"
    )
    try:
        assert page.resize(390, 1500) == {"width": 390, "height": 1500}
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        assert (picture.size, picture.getpixel((9, 1400))) == ((390, 1500), (0, 0, 255))
        page.click("button")
        assert not page.exists("button")
    finally:
        page.resize(1280, 1024)
