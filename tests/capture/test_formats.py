import email
import io

from PIL import Image


def test_all_formats(hub, site):
    page = site.page(f"<body style='background:#00f'><h1>Hello</h1>{''.join(site.lazy_images(6))}")
    capture = hub.capture(page, formats=["png", "webp", "mhtml", "pdf"])
    capture.assert_complete(site)
    for name in ("screenshot.png", "screenshot.webp"):
        image = Image.open(io.BytesIO(capture.get(f"assets/{name}").content)).convert("RGB")
        assert image.width == 1280
        assert image.height > 1800
        assert image.getpixel((1200, 10))[2] > 240
        assert image.getpixel((100, image.height - 100))[0] > 150  # the last lazy picture
    assert capture.get("assets/page.pdf").content.startswith(b"%PDF")
    parts = email.message_from_bytes(capture.get("assets/page.mhtml").content).walk()
    assert site.expected["6.png"] in [part.get_payload(decode=True) for part in parts]


def test_a_very_tall_page_appears_once_and_in_order(hub, site):
    bands = "".join(f"<div style='height:1000px;background:rgb({n * 6},0,0)'></div>" for n in range(40))
    capture = hub.capture(site.page(f"<body style='margin:0'>{bands}"), formats=["png"])
    capture.assert_complete(site)
    parts = [Image.open(io.BytesIO(capture.get(f"assets/{name}").content)) for name in capture.assets]
    reds = [part.getpixel((600, y))[0] for part in parts for y in range(500, part.height, 1000)]
    assert reds == [n * 6 for n in range(40)]


def test_a_cut_screenshot_is_declared(hub, site):
    capture = hub.capture(site.page("<div style='width:9000px'>wide</div>"), formats=["png"])
    assert (capture.outcome, capture.receipt["limits_hit"]) == ("partial", ["screenshot_size"])
