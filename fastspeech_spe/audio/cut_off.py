"""Whether an audio file ends before its audio does. libsndfile reads what is left, in silence."""

import io
import struct
from typing import BinaryIO

SLACK = 256  # bytes: some writers count their header, or a last sample, into the size
UNKNOWN_LENGTH = 0x7FFF0000  # and above: what programs that stream a WAV put in its header
CHUNKED = {b"RIFF": ("<4sI", b"data"), b"RIFX": (">4sI", b"data"), b"FORM": (">4sI", b"SSND")}
WHOLE_SIZE = {b"RF64": "<20xQ", b"riff": "<16xQ"}  # the second is Wave64
LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


def is_cut_off(file: BinaryIO) -> bool:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(32).ljust(32, b"\0")
    if start[:4] in CHUNKED:
        return _end_of_samples(file, *CHUNKED[start[:4]]) > size + SLACK
    if start[:4] in WHOLE_SIZE:
        return 2**62 > struct.unpack_from(WHOLE_SIZE[start[:4]], start)[0] > size + SLACK
    if start[:4] == b"OggS":
        file.seek(max(0, size - LONGEST_OGG_PAGE))
        _, found, page = file.read().rpartition(b"OggS\0")
        # 21 more bytes of header, a count of segments, their lengths, and the segments.
        count = page[21] if len(page) > 21 else 0
        return bool(found) and len(page) < 22 + count + sum(page[22 : 22 + count])
    return False


def _end_of_samples(file: BinaryIO, layout: str, wanted: bytes) -> int:
    """As the header of a WAV or AIFF has it; 0 where it does not say."""
    file.seek(12)
    while len(head := file.read(8)) == 8 and any(head):
        name, length = struct.unpack(layout, head)
        if name == wanted:
            return file.tell() + length if length < UNKNOWN_LENGTH else 0
        file.seek(length + length % 2, io.SEEK_CUR)
    return 0
