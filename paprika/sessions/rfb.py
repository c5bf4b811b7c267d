"""Tells a person's input from the rest of what a VNC viewer sends (RFC 6143, and noVNC's extensions). Free of I/O."""

from paprika.errors import InvalidInput

HANDSHAKE_BYTES = 14  # the version, the choice of no authentication, and whether to share
KEY, POINTER, CLIPBOARD, QEMU_KEY = 4, 5, 6, 255
# For each type of message: the bytes of its fixed part, where in that a count stands, and the bytes of each item.
SHAPES = {
    0: (20, slice(0), 0),  # SetPixelFormat
    2: (4, slice(2, 4), 4),  # SetEncodings
    3: (10, slice(0), 0),  # FramebufferUpdateRequest
    KEY: (8, slice(0), 0),
    POINTER: (6, slice(0), 0),
    CLIPBOARD: (8, slice(4, 8), 1),
    150: (10, slice(0), 0),  # EnableContinuousUpdates
    248: (9, slice(8, 9), 1),  # Fence
    250: (4, slice(0), 0),  # xvp
    251: (8, slice(6, 7), 16),  # SetDesktopSize
    QEMU_KEY: (12, slice(0), 0),
}
# Of the extended clipboard's actions, those that a viewer takes unasked by its user: capabilities, request and peek.
UNASKED = 0b111


class ViewerStream:
    def __init__(self) -> None:
        self._unread = b""
        self._to_skip = HANDSHAKE_BYTES

    def has_input(self, data: bytes) -> bool:
        """Whether the next bytes hold a key, a move or press of the pointer, or something for the clipboard."""
        data, at, found = self._unread + data, self._to_skip, False
        while at < len(data):
            if (kind := data[at]) not in SHAPES:
                raise InvalidInput(f"the viewer sent a message of the unknown type {kind}")
            fixed, count_at, item_bytes = SHAPES[kind]
            head = data[at : at + fixed + 1]
            count = int.from_bytes(head[count_at], signed=kind == CLIPBOARD)  # negative for the extended clipboard
            if len(head) < fixed + (count < 0):
                break
            found |= kind in (KEY, POINTER, QEMU_KEY, CLIPBOARD) and not (count < 0 and head[fixed] & UNASKED)
            extra_buttons = kind == POINTER and head[1] >= 0x80
            at += fixed + abs(count) * item_bytes + extra_buttons
        self._unread, self._to_skip = data[at:], max(0, at - len(data))
        return found
