"""A workbook file as a zip of XML parts that point at one another."""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from xlrnn.book.files.deflate import DAMAGED_STREAM, open_to_read
from xlrnn.book.files.system_errors import system_reason
from xlrnn.book.files.text import local_name
from xlrnn.errors import BadInput
from xlrnn.messages import by_door, option, tr
from xlrnn.phases import tick

MAX_UNZIPPED_BYTES = 1 << 30
_MAX_TREE_BYTES = 32 << 20  # a part parsed as a tree takes many times its size
CHUNK = 1 << 18  # fits the processor's cache
_BYTES_PER_WORK = 32  # are read in the time that `phases` counts as one

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# What zipfile, the XML parsers, and our own conversions and look-ups raise on bytes that break the format.
_DAMAGE = (
    zipfile.BadZipFile,
    *DAMAGED_STREAM,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    ExpatError,
    ValueError,
    LookupError,
    OverflowError,
)


class Relationship(NamedTuple):
    id: str
    kind: str  # the last word of its type, which Strict and Transitional files share
    part: str


class Package:
    """The file's bytes are held in memory, so what was read is what is patched, whatever happens on disk."""

    def __init__(self, path: Path, title: str) -> None:
        self.title = title
        self.content = _load(path)
        with self.damage_reported():
            self.zip = zipfile.ZipFile(BytesIO(self.content))
            self._entries = {_key(entry.filename): entry for entry in self.zip.infolist()}
            if sum(entry.file_size for entry in self.zip.infolist()) > MAX_UNZIPPED_BYTES:
                raise too_large(self.title, tr("unzips to more than 1 GiB"))
            self.workbook_part = self._find_workbook()

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._entries

    def entry(self, part: str) -> zipfile.ZipInfo:
        if part not in self:
            raise ValueError(f"{part} is missing")
        return self._entries[_key(part)]

    def read(self, part: str) -> bytes:
        return b"".join(self.chunks(part))

    def chunks(self, part: str) -> Iterator[bytes]:
        """A large part need never be in memory whole."""
        entry = self.entry(part)
        with open_to_read(self.zip, entry) as stream:
            while chunk := stream.read(CHUNK):
                yield chunk
                tick(len(chunk) // _BYTES_PER_WORK, stream.tell() / entry.file_size)

    def tree(self, part: str) -> Element:
        """The part's XML, with namespaces taken off its tags and attributes."""
        if self.entry(part).file_size > _MAX_TREE_BYTES:
            raise too_large(self.title, tr("has a part, {part}, of more than 32 MiB", part=part))
        root = ElementTree.fromstring(self.read(part))
        for element in root.iter():
            element.tag = local_name(element.tag)
            element.attrib = {local_name(name): value for name, value in element.items()}
        return root

    def relationships(self, part: str) -> list[Relationship]:
        """The parts that `part` points at. Links to the outside are never followed."""
        if relationships_part(part) not in self:
            return []
        return [
            Relationship(link.attrib["Id"], link.attrib["Type"].rpartition("/")[2], _target(part, link))
            for link in self.tree(relationships_part(part))
            if link.get("TargetMode") != "External"
        ]

    def related(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.relationships(part) if link.kind == kind and link.part in self]

    @contextmanager
    def damage_reported(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            next_step = tr("Get it again, or let Excel repair it and save a copy")
            raise BadInput(self.title, tr("the file is damaged or incomplete"), next_step) from error

    def _find_workbook(self) -> str:
        parts = self.related("", "officeDocument")
        if not parts and "content.xml" in self:
            raise _other_format(self.title, tr("this is an OpenDocument file (.ods)"))
        if parts and parts[0].endswith(".bin"):
            raise _other_format(self.title, tr("this is a binary workbook (.xlsb)"))
        if not parts or self.tree(parts[0]).tag != "workbook":
            raise BadInput(self.title, tr("this is not an Excel workbook"), tr("Name an .xlsx or .xlsm file"))
        return parts[0]


def too_large(title: str, excess: str) -> BadInput:
    cause = tr("the workbook {excess}, which is past xlrnn's limit", excess=excess)
    return BadInput(title, cause, tr("Move the model to a smaller one"))


def _other_format(title: str, cause: str) -> BadInput:
    save = tr("Open it in Excel or Calc, and save it as an Excel Workbook (.xlsx)")
    return BadInput(title, cause, _or_live(save))


def _or_live(step: str) -> str:
    return by_door(typed=tr("{step}, or use {live}", step=step, live=option("live")), clicked=step)


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", name + ".rels")


def _target(source: str, link: Element) -> str:
    path = posixpath.join("/", posixpath.dirname(source), link.attrib["Target"].replace("\\", "/"))
    return posixpath.normpath(path).lstrip("/")


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def _load(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_UNZIPPED_BYTES:
            raise too_large(path.name, tr("is larger than 1 GiB"))
        if not path.is_file():
            raise BadInput(path, tr("this is not a file"), tr("Name an .xlsx or .xlsm file"))
        content = path.read_bytes()
    except FileNotFoundError:
        raise BadInput(path, tr("there is no such file"), tr("Check its name and folder")) from None
    except OSError as error:
        cause = tr("it cannot be read ({reason})", reason=system_reason(error))
        raise BadInput(path, cause, tr("Name a workbook that you may open")) from None
    if content.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise BadInput(path.name, tr("the workbook is encrypted"), _or_live(tr("Save a copy with no password")))
        raise _other_format(path.name, tr("this is an Excel 97-2003 file (.xls)"))
    if not content:
        raise BadInput(path.name, tr("the file is empty"), tr("Get it again"))
    if not content.startswith(b"PK"):
        raise _other_format(path.name, tr("this is not an .xlsx or .xlsm workbook"))
    return content
