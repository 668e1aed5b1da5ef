"""Makes a copy that lies at another path refer to itself, so that nothing runs the original code."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

HOOK = Path(__file__).with_name("redirect")
EDITABLE = re.compile(r"\.pth$|\.egg-link$|^_+editable.*\.py$|^direct_url\.json$")
SITES = ("lib/python*/site-packages", "Lib/site-packages")
SCRIPT_BYTES = 100_000


def holds_own_path(folder: str) -> bool:
    """Whether this is a build folder that, once copied, would still build the original sources."""
    return any(os.path.exists(os.path.join(folder, name)) for name in ("CMakeCache.txt", "meson-private"))


class Relocation:
    def __init__(self, copies: dict[Path, Path]) -> None:
        self._copies = {str(root): str(copy) for root, copy in copies.items()}
        self._roots = re.compile(rf"(?<![\w.-])({'|'.join(map(re.escape, self._copies))})(?![\w.-])")

    def mentions(self, text: str) -> bool:
        return bool(self._roots.search(text))

    def moved(self, text: str) -> str:
        return self._roots.sub(lambda found: self._copies[found[1]], text)

    def restored(self, text: str) -> str:
        for root, copy in self._copies.items():
            text = text.replace(copy, root)
        return text

    def link(self, path: str) -> str:
        """Where a copied link should point: into the copy, or else at the same thing outside."""
        target = os.readlink(path)
        absolute = os.path.normpath(os.path.join(os.path.dirname(path), target))
        if not self._roots.match(absolute):
            return absolute
        return self.moved(target) if os.path.isabs(target) else target

    def rewrite(self, place: str) -> None:
        """Point a copied virtual environment's scripts and editable installs at the copy."""
        folder, name = os.path.split(place)
        if folder.endswith(("bin", "Scripts")):
            wanted = os.path.exists(os.path.join(folder, os.pardir, "pyvenv.cfg"))
        else:
            wanted = "site-packages" in folder and bool(EDITABLE.search(name))
        if (
            wanted
            and os.path.getsize(place) < SCRIPT_BYTES
            and b"\0" not in (old := Path(place).read_bytes())
        ):
            Path(place).write_bytes(os.fsencode(self.moved(os.fsdecode(old))))

    def environment(self, variables: dict[str, str], proof: Path) -> dict[str, str]:
        """Every Python that honours PYTHONPATH then imports the project from the copy, and leaves `proof`."""
        moved = {name: self.moved(value) for name, value in variables.items()}
        moved["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HOOK), moved.get("PYTHONPATH")]))
        moved["SHADOW_REDIRECT"] = json.dumps({"copies": self._copies, "proof": str(proof)})
        return moved

    def installed_outside(self, command: str, search_path: str) -> bool:
        """Whether a Python that the command may use has the original project as an editable install."""
        for prefix in {Path.home() / ".local", *_prefixes(command, search_path)}:
            for file in (file for site in SITES for file in prefix.glob(f"{site}/*")):
                if EDITABLE.search(file.name) and self.mentions(file.read_text(errors="replace")):
                    return True
        return False


def _prefixes(command: str, search_path: str) -> Iterator[Path]:
    try:
        words = shlex.split(command, posix=os.name == "posix")
    except ValueError:
        words = command.split()
    for word in ("python", "python3", *words):
        if program := shutil.which(os.path.expanduser(word), path=search_path):
            yield Path(program).parent.parent
