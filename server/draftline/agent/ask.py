"""What the user asks for, and where they stand as they ask."""

import base64
import mimetypes
from dataclasses import dataclass
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.models.protocol import Image
from draftline.user import Diagnostic
from draftline.workspace import disk

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
IMAGE_LIMIT = 5 * 2**20


@dataclass(frozen=True)
class Ask:
    """`line` and `lines` are lines of the user's text in `path`, from 0. `files` are attached too."""

    prompt: str
    path: Path | None = None
    line: int | None = None
    lines: range | None = None
    selected: str = ""
    files: tuple[Path, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    images: tuple[Image, ...] = ()
    read_only: bool = False
    new: bool = False
    resend: bool = False

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(filter(None, (self.path, *self.files))))


def image(media_type: str | None, data: bytes) -> Image:
    if media_type not in IMAGE_TYPES:
        raise DraftlineError("Only PNG, JPEG, GIF and WebP images can be attached.")
    if len(data) > IMAGE_LIMIT:
        raise DraftlineError(f"The image is over {IMAGE_LIMIT // 2**20} MB. Attach a smaller one.")
    return Image(media_type, base64.b64encode(data).decode())


def image_file(path: Path) -> Image:
    if not (data := disk.head(path, IMAGE_LIMIT + 1)):
        raise DraftlineError(f"Cannot read the image {path}. Check its path.")
    return image(mimetypes.guess_type(path)[0] or f"image/{path.suffix[1:]}", data)
