"""A package with some parts changed, added or removed. The others keep their bytes."""

import posixpath
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import count
from typing import TypeAlias

from lxml import etree

from xlrnn.book.files.deflate import open_to_write_quickly
from xlrnn.book.files.package import Package, relationships_part

# lxml's, because ElementTree renames namespace prefixes, and Excel refuses an mc:Ignorable that names lost ones.
Element: TypeAlias = etree._Element
Content: TypeAlias = bytes | Element | Iterator[bytes]

_CONTENT_TYPES = "[Content_Types].xml"
_NO_LINKS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_LARGE_PART = 4 << 20  # is zipped quickly, and not tightly


class PackageEdit:
    def __init__(self, package: Package) -> None:
        self.package = package
        self._parts: dict[str, Content | None] = dict.fromkeys(package.zip.namelist())  # None is unchanged
        self.workbook = self.tree(package.workbook_part)
        # Strict and Transitional files differ in this namespace, so it comes from the sheets already there.
        self.id_attribute = next(key for key in self.workbook.find("{*}sheets/*").attrib if key.endswith("}id"))

    def tree(self, part: str) -> Element:
        """Changes to it are saved."""
        part = self._stored_as(part)
        content = self._parts[part]
        if content is None or isinstance(content, bytes):
            self._parts[part] = parsed(content or self.package.read(part))
        return self._parts[part]

    def replace(self, part: str, content: Content) -> None:
        self._parts[self._stored_as(part)] = content

    def add(self, name: str, content: bytes | Element, content_type: str) -> str:
        """Returns the part's name, which is `name` with a number of its own."""
        stem, extension = posixpath.splitext(name)
        numbered = (f"{stem.rstrip('0123456789')}{number}{extension}" for number in count(1))
        part = next(part for part in numbered if part not in self.package and part not in self._parts)
        self._parts[part] = content
        append(self.tree(_CONTENT_TYPES), "Override", {"PartName": f"/{part}", "ContentType": content_type})
        return part

    def link(self, source: str, kind: str, target: str) -> str:
        """Point one part at another. Returns the link's id."""
        self._parts.setdefault(self._stored_as(relationships_part(source)), _NO_LINKS)
        links = self.tree(relationships_part(source))
        link_id = next(f"rId{number}" for number in count(1) if links.find(f"*[@Id='rId{number}']") is None)
        kind = f"{etree.QName(self.id_attribute).namespace}/{kind}"
        target = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{source}"))
        append(links, "Relationship", {"Id": link_id, "Type": kind, "Target": target})
        return link_id

    def remove_from_workbook(self, kind: str) -> None:
        for part in self.package.related(self.package.workbook_part, kind):
            self._parts.pop(self._stored_as(part), None)
            for listing in self.tree(relationships_part(self.package.workbook_part)), self.tree(_CONTENT_TYPES):
                for item in list(listing):
                    if item.get("Type", item.get("ContentType", "")).endswith((f"/{kind}", f".{kind}+xml")):
                        listing.remove(item)

    def content_type(self, part: str) -> str:
        types = {item.get("PartName") or item.get("Extension"): item for item in self.tree(_CONTENT_TYPES)}
        return types[f"/{part}" if f"/{part}" in types else part.rpartition(".")[2]].get("ContentType")

    def zipped(self) -> bytes:
        buffer = BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for part in self._parts:
                is_large = part in self.package and self.package.entry(part).file_size > _LARGE_PART
                with open_to_write_quickly(archive, part) if is_large else archive.open(part, "w") as stream:
                    stream.writelines(self._chunks(part))
        return buffer.getvalue()

    def _chunks(self, part: str) -> Iterable[bytes]:
        content = self._parts[part]
        if content is None:
            return self.package.chunks(part)
        if isinstance(content, Iterator):
            return content
        return [content if isinstance(content, bytes) else etree.tostring(content, encoding="UTF-8", standalone=True)]

    def _stored_as(self, part: str) -> str:
        return self.package.entry(part).filename if part in self.package else part


def parsed(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def append(parent: Element, name: str, attributes: dict[str, str] | None = None) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def child(parent: Element, name: str, order: Sequence[str]) -> Element:
    """If there is none, it is added where the schema's `order` of children puts it."""
    found = parent.find("{*}" + name)
    if found is None:
        earlier = [other for before in order[: order.index(name)] for other in parent.findall("{*}" + before)]
        found = append(parent, name)
        parent.insert(parent.index(earlier[-1]) + 1 if earlier else 0, found)
    return found
