"""Signs that a file does not end where it should, which FFmpeg passes over in silence."""

from typing import BinaryIO

from subtone.audio.source import measure, peek

_OGG_HEADER = 27
_LONGEST_OGG_PAGE = 65_307
_LAST_OGG_PAGE = 0x04


def is_cut_off(file: BinaryIO) -> bool:
    """Tell whether a WAV, AIFF, AU or Ogg file stops short of its proper end."""
    head, size = peek(file, 0, 28), measure(file)
    match head[:4]:
        case b"RIFF":  # Some writers count the first eight bytes, and some do not.
            return int.from_bytes(head[4:8], "little") > size
        case b"RF64":
            return int.from_bytes(head[20:28], "little") > size
        case b"FORM":
            return int.from_bytes(head[4:8], "big") > size
        case b".snd":
            return int.from_bytes(head[8:12], "big") > size
        case b"OggS":
            tail = peek(file, max(size - _LONGEST_OGG_PAGE, 0), _LONGEST_OGG_PAGE)
            return not _is_last_page(tail[tail.rfind(b"OggS\0") :])
    return False


def outruns_header(file: BinaryIO) -> bool:
    """Tell whether a WAV's samples go on past its stated size, as when its recorder crashed."""
    head = peek(file, 0, 12)
    if not (head.startswith(b"RIFF") and head.endswith(b"WAVE")):
        return False
    stated = int.from_bytes(head[4:8], "little") + 8
    excess = peek(file, max(stated + stated % 2, 44), 1024)
    return len(excess) == 1024 and not excess[:3].isalpha() and not excess.startswith(b"ID3")


def _is_last_page(page: bytes) -> bool:
    if len(page) < _OGG_HEADER or not page[5] & _LAST_OGG_PAGE:
        return False
    body = _OGG_HEADER + page[_OGG_HEADER - 1]
    return len(page) >= body + sum(page[_OGG_HEADER:body])
