from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from paprika.capture.names import Names, file_name
from paprika.errors import InvalidInput
from paprika.urls import clean_url, host_and_port, site_of


@given(st.sampled_from(["http://", "https://example.org/", "HTTPS://é.example:", "http://[::1]"]), st.text())
def test_a_clean_url_is_ascii_and_stays_as_it_is(start, rest):
    with suppress(InvalidInput):
        url = clean_url(start + rest)
        assert url.isascii()
        assert url.isprintable()
        assert clean_url(url) == url
        assert host_and_port(url)[0]


def test_sites():
    assert site_of("a.b.example.co.uk") == "example.co.uk"
    assert site_of("one.github.io") != site_of("two.github.io")
    assert site_of("192.0.2.1") != site_of("198.51.2.1")


@given(st.lists(st.text() | st.sampled_from(["a.png", "A.PNG", "a-2.png", "..", "NUL.txt", "é" * 200])), st.text())
def test_file_names_are_safe_and_distinct(paths, disposition):
    names = Names()
    given_out = [names.claim(*file_name(f"http://example.org/{path}", "image/png", disposition)) for path in paths]
    assert len({name.casefold() for name in given_out}) == len(paths)
    for name in given_out:
        assert name.isprintable()
        assert not set(name) & set('/\\:*?"<>| ')
        assert name[0] not in ".-"
        assert len(name.encode()) < 130
        assert name.split(".")[0].upper() != "NUL"


def test_the_extension_follows_the_content():
    assert file_name("http://example.org/photo.php?id=1", "image/jpeg") == ("photo", ".jpg")
    assert file_name("http://example.org/photo.JPEG", "image/jpeg") == ("photo", ".JPEG")
    assert file_name("http://example.org/", "application/json") == ("index", ".json")
