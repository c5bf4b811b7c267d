"""Writes the WACZ 1.1.1 container: a ZIP file with a manifest of its entries' hashes."""

import gzip
import hashlib
import json
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import PurePosixPath
from typing import IO, Any

from paprika import __version__
from paprika.capture.archive.extent import FILES_PATH, RECEIPT_PATH
from paprika.capture.archive.warc import WarcWriter, timestamp

WARC_NAME = "data.warc.gz"
WARC_PATH, INDEX_PATH, PAGES_PATH = f"archive/{WARC_NAME}", "indexes/index.cdxj", "pages/pages.jsonl"
MANIFEST_PATH = "datapackage.json"
SOFTWARE = f"Paprika {__version__}"

Page = dict[str, str]


class WaczWriter:
    def __init__(self, file: IO[bytes], at: datetime) -> None:
        self.warc_offset = 0
        self._file, self._at = file, at
        self._zip = zipfile.ZipFile(file, "w")
        self._entries: list[dict[str, object]] = []

    @contextmanager
    def warc(self) -> Iterator[WarcWriter]:
        """The one WARC file. It is stored uncompressed, so that its offsets hold in the ZIP file from `warc_offset`."""
        digest = hashlib.sha256()
        with self._zip.open(self._warc_info(WARC_PATH), "w", force_zip64=True) as entry:
            self.warc_offset = self._file.tell()

            def write(data: bytes) -> None:
                digest.update(data)
                entry.write(data)

            writer = WarcWriter(write)
            yield writer
        self._list(WARC_PATH, digest.hexdigest(), writer.size)

    def lend(self, path: str, size: int, crc: int, sha256: str, skip: Callable[[int], object]) -> int:
        """Make room for a WARC file whose bytes are elsewhere, and return its offset. `skip` moves the file on."""
        info = self._warc_info(path)
        info.header_offset, info.CRC, info.file_size, info.compress_size = self._file.tell(), crc, size, size
        self._file.write(info.FileHeader(zip64=True))
        offset = self._file.tell()
        skip(size)
        self._zip.filelist.append(info)
        self._zip.start_dir = self._file.tell()
        self._list(path, sha256, size)
        return offset

    def add_listings(self, lines: list[str], pages: list[Page], receipt: object, files: object) -> None:
        index = "".join(sorted(lines)).encode()
        self.add(INDEX_PATH, index)
        self.add("indexes/index.cdx.gz", gzip.compress(index, 1, mtime=0))  # pywb does not look for the first name
        heading = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
        self.add(PAGES_PATH, b"".join(map(as_json, [heading, *pages])))
        self.add(RECEIPT_PATH, as_json(receipt))
        self.add(FILES_PATH, as_json(files))

    def add(self, path: str, data: bytes) -> None:
        method = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
        self._zip.writestr(self._info(path), data, method, 1)
        self._list(path, hashlib.sha256(data).hexdigest(), len(data))

    def close(self, pages: list[Page], **description: Any) -> None:
        if pages:
            description |= {"title": pages[0]["title"], "mainPageUrl": pages[0]["url"], "mainPageDate": pages[0]["ts"]}
        fixed = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "software": SOFTWARE,
            "created": timestamp(self._at),
        }
        manifest = as_json({**fixed, **description, "resources": self._entries})
        digest = {"path": MANIFEST_PATH, "hash": f"sha256:{hashlib.sha256(manifest).hexdigest()}"}
        self._zip.writestr(self._info(MANIFEST_PATH), manifest)
        self._zip.writestr(self._info("datapackage-digest.json"), as_json(digest))
        self._zip.close()

    def _info(self, path: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(path, self._at.timetuple()[:6])
        info.external_attr = 0o644 << 16
        return info

    def _warc_info(self, path: str) -> zipfile.ZipInfo:
        info = self._info(path)
        # ZIP64 lengthens the local header alone. ReplayWeb.page reads that header only if the central one has an
        # extra field too, so it gets the standard one for the modification time.
        info.extra = struct.pack("<HHBI", 0x5455, 5, 1, int(self._at.timestamp()))
        return info

    def _list(self, path: str, sha256: str, size: int) -> None:
        # Without a type, Frictionless validators guess one from the content, and take the receipt for a manifest.
        entry = {"name": PurePosixPath(path).name, "path": path, "type": "file"}
        self._entries.append({**entry, "hash": f"sha256:{sha256}", "bytes": size})


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n"
