"""Content that loads only once it is scrolled to, wherever it hides."""

import json

import pytest

from tests.support.site import THIRD_PARTY

TALL = "<div style='height:4000px'></div>"


def test_observed_images(hub, site):
    hub.capture(site.page("".join(site.lazy_images(25)))).assert_complete(site)


def test_native_lazy_loading_in_a_closed_declared_shadow_root(hub, site):
    inner = f"{TALL * 3}<img loading=lazy src={site.image()}>"
    hub.capture(site.page(f"<div><template shadowrootmode=closed>{inner}</template></div>")).assert_complete(site)


@pytest.mark.parametrize(
    "box",
    [
        "height:500px;overflow:auto",
        "display:flex;overflow-x:scroll",
        "display:flex;overflow:hidden",
        "display:flex;overflow-x:auto;direction:rtl",
        "height:500px;overflow:auto;scroll-behavior:smooth;scroll-snap-type:y mandatory",
    ],
)
def test_inner_scrollers(hub, site, box):
    markup, script = site.lazy_images(12, style="flex:none;scroll-snap-align:start")
    hub.capture(site.page(f"{TALL}<div style='{box}'>{markup}</div>{TALL}{script}")).assert_complete(site)


def test_scroller_in_a_closed_shadow_root(hub, site):
    batches = json.dumps([site.image() for _ in range(4)])
    capture = hub.capture(
        site.page(f"""<div id=host></div><script>
        const root = host.attachShadow({{mode: 'closed'}}), rest = {batches};
        root.innerHTML = "<div style='height:300px;overflow:auto'><a href=/inside>in the shadow</a>{TALL}</div>";
        const box = root.firstChild;
        box.onscroll = () => {{
          if (rest.length && box.scrollTop + 310 > box.scrollHeight)
            box.innerHTML += `<img height=900 src=${{rest.pop()}}>`;
        }}</script>""")
    )
    capture.assert_complete(site)
    assert capture.links == [site.url("/inside")]
    assert '<template shadowrootmode="closed">' in capture.html


def test_frames_within_frames_on_other_sites(hub, site):
    inner = site.page("".join(site.lazy_images(5)) + "<a href=/deep>deep</a>", "inner")
    outer = site.page(f"{TALL}<iframe src={inner} height=320 width=400></iframe>", "outer", host=THIRD_PARTY)
    capture = hub.capture(site.page(f"{TALL}<iframe loading=lazy src={outer} height=400 width=600></iframe>{TALL}"))
    capture.assert_complete(site)
    assert site.url("/deep") in capture.links


def test_frame_taller_than_the_window(hub, site):
    inner = site.page("".join(site.lazy_images(12)), "inner", host=THIRD_PARTY)
    hub.capture(site.page(f"<iframe src={inner} height=4000 width=400></iframe>")).assert_complete(site)


def test_frames_that_cannot_run_or_be_seen(hub, site):
    frames = [site.page(f"<img src={site.image()}>", f"frame{n}", host=THIRD_PARTY) for n in range(3)]
    page = f"""<iframe sandbox src={frames[0]}></iframe><iframe hidden src={frames[1]}></iframe>
        <iframe style='position:fixed;left:-900px' src={frames[2]}></iframe>
        <iframe srcdoc='<img src={site.image()}>'></iframe>
        <iframe id=written></iframe><script>written.contentDocument.write('<img src={site.image()}>')</script>"""
    hub.capture(site.page(page)).assert_complete(site)


@pytest.mark.parametrize(
    "trigger",
    [
        "let timer; onscroll = () => { clearTimeout(timer); timer = setTimeout(look, 400) }",
        """let last; const check = () => Date.now() - last >= 300 ? look() : setTimeout(check, 300);
           addEventListener('scroll', () => { last = Date.now(); setTimeout(check, 300) })""",
        """let last; const check = () => performance.now() - last > 150 ? look() : requestAnimationFrame(check);
           onscroll = () => { last = performance.now(); check() }""",
        "setInterval(look, 250)",
        "(function poll() { look(); requestAnimationFrame(poll) })()",
    ],
    ids=["debounced", "debounced by the clock", "debounced by frames", "polled", "polled on each frame"],
)
def test_loaders_that_look_at_the_viewport(hub, site, trigger):
    look = f"""const look = () => [...document.images].forEach((image, n) => {{
        const {{top, bottom}} = image.getBoundingClientRect();
        if (bottom > 0 && top < innerHeight) image.src ||= {site.images(15)}[n]; }}); look();"""
    hub.capture(site.page(f"{'<img width=300 height=300>' * 15}<script>{look}{trigger}</script>")).assert_complete(site)


def test_backgrounds_under_content_visibility(hub, site):
    box = f"<div style='height:200px;background:url({site.image()})'></div>"
    hub.capture(site.page(f"{TALL * 3}<section style='content-visibility:auto'>{box}</section>")).assert_complete(site)


def test_a_slow_feed_above_a_tall_footer(hub, site):
    page = f"""<p id=more>more</p>{TALL}<script>const rest = {site.images(5)};
        const add = () => more.insertAdjacentHTML('beforebegin', `<img height=1500 src=${{rest.pop()}}>`);
        new IntersectionObserver((seen) => seen.at(-1).isIntersecting && rest.length && setTimeout(add, 2500))
          .observe(more)</script>"""
    hub.capture(site.page(page)).assert_complete(site)


def test_a_list_that_grows_upwards(hub, site):
    page = f"""<div id=box style='height:400px;overflow:auto'>{TALL}</div><script>const rest = {site.images(6)};
        box.scrollTop = 9999;
        box.onscroll = () => {{
          if (box.scrollTop > 50 || !rest.length) return;
          box.insertAdjacentHTML('afterbegin', `<img height=900 src=${{rest.pop()}}>`); box.scrollTop = 900;
        }}</script>"""
    hub.capture(site.page(page)).assert_complete(site)


def test_a_page_that_is_turned_by_the_wheel(hub, site):
    page = f"""<img id=section><script>const rest = {site.images(6)}; let turning;
        addEventListener('wheel', () => {{
          if (turning || !rest.length) return;
          section.src = rest.pop(); turning = setTimeout(() => turning = 0, 700);
        }})</script>"""
    hub.capture(site.page(page)).assert_complete(site)


def test_a_page_that_redefines_what_the_harvest_uses(hub, site):
    page = f"""<style></style><a href=next>on</a><img src={site.image()} srcset='{site.image()} 3x'>
        <script>var URL = '/api', Map = 1, getComputedStyle = 2, self = 3;
        document.styleSheets[1].insertRule('a {{ color: teal }}')</script>"""
    capture = hub.capture(site.page(page))
    capture.assert_complete(site)
    assert capture.links == [site.url("next")]
    assert capture.html.endswith("a { color: teal; }</style></body></html>")


def test_recycled_list(hub, site):
    page = f"""<div style='height:12000px'></div><div id=rows style='position:fixed;top:0'></div><script>
        const pictures = {site.images(40)};
        rows.innerHTML = '<a><img width=300 height=300></a>'.repeat(4);
        (onscroll = () => [...rows.children].forEach((row, n) => {{
          const index = Math.min(39, Math.ceil(scrollY / 300) + n);
          row.href = `row${{index}}`; row.firstChild.src = pictures[index];
        }}))()</script>"""
    capture = hub.capture(site.page(page))
    capture.assert_complete(site)
    assert set(capture.links) == {site.url(f"row{n}") for n in range(40)}


def feed(site, batches):
    """Adds 2000 px whenever its end is in view; for ever, if `batches` is None."""
    pictures = [site.image() for _ in range(batches or 0)]

    def batch(request):
        request.send_json((pictures[request.count - 1 :] or [None])[0] if batches else "data:,")

    return site.page(f"""<script>let busy; onscroll = async () => {{
        if (busy || scrollY + innerHeight < document.body.scrollHeight - 50) return;
        busy = true;
        const url = await (await fetch('{site.route("batch", batch)}')).json();
        if (url) document.body.insertAdjacentHTML('beforeend', `<img src=${{url}} width=100 height=2000>`);
        busy = !url;
    }}</script>""")


def test_feed_that_starts_shorter_than_the_window(hub, site):
    hub.capture(feed(site, 6)).assert_complete(site)


def test_endless_feed_stops_at_the_limit_and_says_so(hub, site):
    capture = hub.capture(feed(site, None))
    assert (capture.outcome, capture.receipt["limits_hit"]) == ("partial", ["scroll_max"])
    assert 24 <= site.hits("batch") <= 28


def test_scroll_max(hub, site):
    capture = hub.capture(site.page("".join(site.lazy_images(30))), scroll_max=2000)
    assert (capture.outcome, capture.receipt["limits_hit"]) == ("partial", ["scroll_max"])
    assert capture.lacks(site) == [f"{n}.png" for n in range(12, 31)]


def test_scroll_off(hub, site):
    assert "10.png" in hub.capture(site.page("".join(site.lazy_images(10))), scroll=False).lacks(site)


def test_every_address_of_an_image(hub, site):
    css = f"div{{height:9px;background:image-set(url({site.image()}) 1x, '{site.image()}' 2x type('image/png'))}}"
    page = f"""<link rel=stylesheet href={site.file("a.css", css, "text/css")}><div></div>
        <img src={site.image()} srcset="{site.image("w_1,h_2.png")} 100w,{site.image()} 4000w" sizes=100px>
        <picture><source media="(max-width:9px)" srcset="{site.image()}, {site.image()} 2x">
        <img src={site.image()}></picture>
        <img data-src={site.image()}>
        <p style='background:image-set("{site.image()}" 1x, "{site.image()}" 3x)'>text"""
    hub.capture(site.page(page)).assert_complete(site)
