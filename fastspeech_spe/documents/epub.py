"""An EPUB: its files in reading order, and the chapters that its table of contents gives.

Nothing is unpacked to disk, and only one of its files is in memory at a time.
"""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from fastspeech_spe.documents.blocks import MOST_CHARACTERS, Block, Origin
from fastspeech_spe.documents.html import parse_html
from fastspeech_spe.documents.layout import Layout
from fastspeech_spe.documents.tree import Element
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import utf8_only

MOST_BYTES = 100_000_000  # of all its text files, unpacked
MOST_FILES = 20_000
MOST_PACKED = 100  # times; prose packs to a third, and the most regular markup to a thirtieth
_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_PART = r"(?i)\W*(?:the \w+ )?(?:part|book|volume|vol|act|section)\b"


class Entry(NamedTuple):
    """Of the table of contents."""

    title: str
    file: str
    id: str
    children: list["Entry"]


class Epub:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as archive:
            self._check_names(archive)
            rootfile = next(self._tree(archive, _CONTAINER).find("rootfile"), Element(""))
            name = self._resolve("", rootfile.get("full-path"))[0]
            package = self._tree(archive, name)
            self.title, self.author = (
                next((found.text() for found in package.find(tag)), "")
                for tag in ("title", "creator")
            )
            items = {item.get("id"): item for item in package.find("item")}
            self.sizes = self._spine(archive, name, package, items)  # bytes, by file
            self._contents = {
                self._resolve(name, found.get("href"))[0]
                for found in package.find("reference")
                if found.get("type") == "toc" and "://" not in found.get("href")
            }
            self._starts: dict[str, dict[str, str]] = {}  # titles, by file and then by id
            self._choose(self._entries(archive, name, items), True)

    def blocks(self) -> Iterator[Block]:
        """With no table of contents, and before its first entry, each file is a chapter."""
        title: str | None = None  # of a chapter whose text is yet to come
        listed = False
        with self._opened() as archive:
            for file in self.sizes:
                origin, starts = self._read(archive, file), dict(self._starts.get(file, {}))
                root = parse_html(origin)
                if file in self._contents and _is_links(root):
                    continue
                elements = (node for node in root.walk() if isinstance(node, Element))
                ids = {element.get(name) for element in elements for name in ("id", "name")} - {""}
                # An entry that points to no id in the file means its start.
                at_start = [starts.pop(at) for at in list(starts) if at not in ids]
                title = at_start[0] if at_start else title if listed else ""
                listed = listed or file in self._starts
                for block in Layout(origin, literal=True).blocks(root):
                    title = [title, *(starts.pop(at) for at in block.ids if at in starts)][-1]
                    if title is not None and block.runs:
                        own = block.text[:100] if block.heading else self.title or self.path.stem
                        block.chapter, title = title or own, None
                    yield block
                title = [title, *starts.values()][-1]  # a picture may head the next file's text

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        if self.path.is_dir():
            raise UserError(f"{self.path} is a folder. Zip what it holds, and name that file.")
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            NotImplementedError,
            UnicodeError,
        ) as error:
            raise UserError(f"{self.path} is damaged, or is not an EPUB.") from error

    def _check_names(self, archive: zipfile.ZipFile) -> None:
        if len(names := archive.namelist()) > MOST_FILES:
            raise UserError(f"{self.path} holds over {MOST_FILES:,} files, which is the limit.")
        for name in names:
            self._inside(name)

    def _inside(self, name: str) -> str:
        plain = posixpath.normpath(name.replace("\\", "/"))
        if re.match(r"/|\.\.(/|$)|[A-Za-z][\w+.-]*:", plain):
            raise UserError(f"{self.path} names a file outside itself, {name[:100]!r}.")
        return plain

    def _resolve(self, base: str, href: str) -> tuple[str, str]:
        """The file and the id that a link in the file `base` points to."""
        file, _, fragment = href.partition("#")
        self._inside(unquote(file).lstrip("./") if file.startswith(".") else unquote(file))
        file = posixpath.join(posixpath.dirname(base), unquote(file)) if file else base
        return self._inside(file), unquote(fragment)

    def _info(self, archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
        try:
            info = archive.getinfo(name)
        except KeyError:
            raise UserError(
                f"{self.path} is damaged, or is not an EPUB: it has no {name[:100]}."
            ) from None
        if info.flag_bits & 1:
            raise UserError(f"{self.path} is locked with a password. Use a copy without one.")
        # Only these two unpack no further than they are asked to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"{self.path} is packed in a way that EPUB does not allow.")
        if info.file_size > min(MOST_CHARACTERS, max(MOST_PACKED * info.compress_size, 1_000_000)):
            raise UserError(
                f"{self.path}, {name}: It unpacks from {info.compress_size:,} bytes to "
                f"{info.file_size:,}. The limits are {MOST_CHARACTERS:,}, and {MOST_PACKED} times."
            )
        return info

    def _read(self, archive: zipfile.ZipFile, name: str) -> Origin:
        info = self._info(archive, name)
        with archive.open(info) as file, utf8_only(f"{name} in {self.path}"):
            return Origin(file.read(info.file_size + 1).decode("utf-8-sig"), str(self.path), name)

    def _tree(self, archive: zipfile.ZipFile, name: str) -> Element:
        """HTML's parser forgives the faults that many books' XML has, and expands no entity."""
        return parse_html(self._read(archive, name))

    def _spine(
        self, archive: zipfile.ZipFile, base: str, package: Element, items: dict[str, Element]
    ) -> dict[str, int]:
        listed = [ref for ref in package.find("itemref") if ref.get("linear") != "no"]
        if lost := [ref.get("idref") for ref in listed if ref.get("idref") not in items]:
            raise UserError(f"{self.path} is damaged: {base} has no item {lost[0][:100]!r}.")
        pages = [items[ref.get("idref")] for ref in listed]
        pages = [page for page in pages if not page.get("media-type").startswith("image/")]
        files = [self._resolve(base, page.get("href"))[0] for page in pages]
        if _ENCRYPTION in archive.namelist():  # fonts alone may be, to keep them from being copied
            locked = {
                unquote(e.get("uri"))
                for e in self._tree(archive, _ENCRYPTION).find("cipherreference")
            }
            if not locked.isdisjoint(files):
                raise UserError(
                    f"{self.path} is locked with DRM, so its text cannot be read. "
                    "Ask the seller for a copy without it."
                )
        infos = [self._info(archive, file) for file in files]
        size, packed = sum(i.file_size for i in infos), self.path.stat().st_size
        if size > min(MOST_BYTES, max(MOST_PACKED * packed, 1_000_000)):
            raise UserError(
                f"{self.path} unpacks from {packed:,} bytes to {size:,} of text. "
                f"The limits are {MOST_BYTES:,}, and {MOST_PACKED} times."
            )
        return {info.filename: info.file_size for info in infos}

    def _entries(
        self, archive: zipfile.ZipFile, base: str, items: dict[str, Element]
    ) -> list[Entry]:
        """From EPUB 3's navigation document, or else EPUB 2's NCX."""
        navs = [item for item in items.values() if "nav" in item.get("properties").split()]
        old = [item for item in items.values() if "dtbncx" in item.get("media-type")]
        for item in navs + old:
            name = self._resolve(base, item.get("href"))[0]
            if name not in archive.namelist():
                continue
            root = self._tree(archive, name)
            self._contents.add(name)
            lists = [nav for nav in root.find("nav") if "toc" in nav.get("epub:type").split()]
            if entries := self._listed(
                name, next(iter(lists), None) or next(root.find("navmap", "nav"), root)
            ):
                return entries
        return []

    def _listed(self, base: str, parent: Element) -> list[Entry]:
        entries = []
        for node in parent.children:
            if not isinstance(node, Element):
                continue
            children = self._listed(base, node)
            if node.tag not in ("li", "navpoint"):
                entries += children
                continue
            label = next(node.find("a", "span", "navlabel"), node).text(100)
            link = next(node.find("a", "content"), Element(""))
            target = link.get("href") or link.get("src")
            if target and not re.match(r"\w+:", target):
                entries.append(Entry(label, *self._resolve(base, target), children))
        return entries

    def _choose(self, entries: list[Entry], all_count: bool) -> None:
        """Chapters are the top entries, those under a "Part", and any that is first in its file."""
        for entry in entries:
            if entry.file in self.sizes and (all_count or entry.file not in self._starts):
                self._starts.setdefault(entry.file, {})[entry.id] = entry.title
            holds_chapters = len(entries) == 1 or bool(re.match(_PART, entry.title))
            self._choose(entry.children, all_count and holds_chapters)


def _is_links(root: Element) -> bool:
    """Whether a page is mostly links, as a table of contents is."""
    linked = sum(len(link.text()) for link in root.find("a") if link.get("href"))
    return 2 * linked > len(root.text(2 * linked + 1))
