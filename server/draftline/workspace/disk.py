"""Reading closed files, and turning text back into the bytes that a file would hold."""

import codecs
import stat
from pathlib import Path

from draftline.errors import DraftlineError

SIZE_LIMIT = 16 * 2**20

Stamp = tuple[int, int, int] | None


def read_text(path: Path) -> str | None:
    """The file's text without its BOM, as an editor shows it. None if there is no such file."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise DraftlineError(f"{path.name} is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise DraftlineError(f"{path.name} is a pipe, socket or device. Only regular files can be read.")
        if status.st_size > SIZE_LIMIT:
            raise DraftlineError(
                f"{path.name} is over the {SIZE_LIMIT // 2**20} MB limit for closed files. "
                "It works when open in an editor."
            )
        text = path.read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise DraftlineError(
            f"{path.name} is binary or not UTF-8 (at byte {error.start}). "
            "Open it in an editor, or save it as UTF-8."
        ) from error
    except OSError as error:
        raise DraftlineError(f"Cannot read {path.name}: {error.strerror}.") from error
    if "\0" in text:
        raise DraftlineError(
            f"{path.name} is binary or not UTF-8 (it has NUL bytes). "
            "Open it in an editor, or save it as UTF-8."
        )
    return text


def head(path: Path, size: int) -> bytes:
    """The first bytes of a regular file; none of anything else."""
    try:
        if not path.is_file():
            return b""
        with path.open("rb", buffering=0) as file:
            return file.read(size)
    except OSError:
        return b""


def has_bom(path: Path) -> bool:
    return head(path, 3) == codecs.BOM_UTF8


def encode(path: Path, text: str) -> bytes:
    """`text` as saving it to `path` would write it: the file keeps its BOM."""
    return text.removeprefix("\ufeff").encode("utf-8-sig" if has_bom(path) else "utf-8", "replace")


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
