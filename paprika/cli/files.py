"""The text files that commands are given."""

from paprika.errors import InvalidInput


def as_text(data: bytes, name: str, max_bytes: int, remedy: str) -> str:
    """Bytes that are not UTF-8 become U+FFFD, for the caller to refuse where they matter."""
    if len(data) > max_bytes:
        raise InvalidInput(f"{name} is larger than {max_bytes >> 20} MiB")
    if b"\0" in data[:4096]:
        raise InvalidInput(f"{name} is not UTF-8 text: {remedy}")
    return data.decode("utf-8-sig", errors="replace")
