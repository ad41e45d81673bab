"""Gives zipfile's streams Intel's codec for DEFLATE, which unzips twice as fast as zlib, and zips three times as fast.

zipfile has no public way to choose one. Should its private names change, it simply goes on with zlib.
"""

import zlib
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from isal import isal_zlib

DAMAGED_STREAM: tuple[Any, ...] = isal_zlib.error, zlib.error
_WITHOUT_HEADER = -isal_zlib.MAX_WBITS  # as a zip holds its streams


def open_to_read(archive: ZipFile, entry: ZipInfo) -> IO[bytes]:
    stream: Any = archive.open(entry)
    if entry.compress_type == ZIP_DEFLATED:
        stream._decompressor = isal_zlib.decompressobj(_WITHOUT_HEADER)
    return stream


def open_to_write_quickly(archive: ZipFile, name: str) -> IO[bytes]:
    """The archive must be one that deflates. The part comes out a little larger than usual."""
    stream: Any = archive.open(name, "w")
    stream._compressor = isal_zlib.compressobj(wbits=_WITHOUT_HEADER)
    return stream
