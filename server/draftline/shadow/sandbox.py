"""The bubblewrap command line: views at their own paths, and the rest of the machine read-only."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from draftline.shadow.private import sockets
from draftline.shadow.store import fresh
from draftline.shadow.view import View

TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
RUN = Path("/run")
SCRATCH = Path("/tmp/.shadow")

# Folders that toolchains write to: the variable that moves each, its usual place, and whether it holds
# packages that a build without the network needs.
CACHES = (
    ("XDG_CACHE_HOME", ".cache", False),
    ("npm_config_cache", ".npm", False),
    ("UV_CACHE_DIR", "", False),
    ("GOCACHE", "", False),
    ("CARGO_HOME", ".cargo", True),
    ("GOPATH", "go", True),
    ("GRADLE_USER_HOME", ".gradle", False),
    ("NUGET_PACKAGES", ".nuget/packages", True),
    ("", ".m2", True),
    ("", ".local/share/pnpm", True),
)

Mount = tuple[Path, list[str]]


def sandbox(
    views: Sequence[View],
    folder: Path,
    variables: dict[str, str],
    private: set[Path],
    *,
    overlays: bool,
    network: bool,
) -> list[str]:
    """The arguments that go between `bwrap` and the command. `folder` holds what is written outside views."""
    scratch = fresh(folder / "tmp")
    (scratch / "tmp" / SCRATCH.name).mkdir(parents=True)
    (scratch / "var/tmp").mkdir(parents=True)
    (empty := scratch / "empty").touch()
    emptied = [path for path in TEMPORARY if path.is_dir() and not path.is_symlink()]
    mounts: list[Mount] = [(path, ["--bind", f"{scratch}{path}", str(path)]) for path in emptied]
    mounts.append((RUN, ["--tmpfs", str(RUN)]))

    roots = [view.root for view in views]
    needed = _needed(roots, variables, network)
    mounts += [(path, ["--ro-bind", str(path), str(path)]) for path in needed]
    caches, moved = _caches(folder / "caches", variables, roots, overlays)
    mounts += caches + [(view.root, view.mount()) for view in views]

    def visible(path: Path) -> bool:
        return not _under(path, [*emptied, RUN]) or _under(path, [*needed, *(place for place, _ in caches)])

    folders = {path for path in private if path.is_dir() and path not in roots}
    for path in filter(visible, private | set(sockets())):
        if path in folders:
            mounts.append((path, ["--tmpfs", str(path)]))
        elif not _under(path, [*roots, *folders]):  # views blank their own secret files
            mounts.append((path, ["--ro-bind", str(empty), str(path)]))

    # Without --cap-drop, root could take the masks off again. The caller starts the new session.
    arguments = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    arguments += ["--share-net"] if network else []
    arguments += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    arguments += ["--ro-bind", "/proc/sys", "/proc/sys"]
    for _, mount in sorted(mounts, key=lambda mount: len(mount[0].parts)):
        arguments += mount
    for name, value in (moved | {"TMPDIR": str(SCRATCH), "XDG_RUNTIME_DIR": str(SCRATCH)}).items():
        arguments += ["--setenv", name, value]
    return arguments


def _under(path: Path, folders: Sequence[Path]) -> bool:
    return f"{path}/".startswith(tuple(f"{folder}/" for folder in folders))


def _needed(roots: list[Path], variables: dict[str, str], network: bool) -> list[Path]:
    """What to bring back from the emptied folders: projects, toolchains and homes can live there too."""
    named = {part for name, value in variables.items() for part in value.split(":") if name != "TMPDIR"}
    search_path = variables["PATH"].split(":")
    programs = [f"{folder}/{name}" for folder in search_path for name in ("python3", "node")]
    paths = {*map(str, roots), *named, *programs, sys.prefix, sys.base_prefix}
    paths = {path for path in paths if path.startswith("/") and os.path.exists(path)}
    needed = {Path(path) for path in paths.intersection(search_path) if path.startswith("/run/")}
    for path in map(Path, paths | set(map(os.path.realpath, paths))):
        for base in TEMPORARY:
            if base in path.parents:
                needed.add(base / path.relative_to(base).parts[0])
    needed |= {root for root in roots if RUN in root.parents}
    if network and RUN in (resolver := Path("/etc/resolv.conf").resolve()).parents and resolver.exists():
        needed.add(resolver)
    return sorted(needed)


def _caches(
    folder: Path, variables: dict[str, str], roots: list[Path], overlays: bool
) -> tuple[list[Mount], dict[str, str]]:
    """A writable layer over each cache, or else a private folder in its place."""
    mounts: list[Mount] = []
    moved = {}
    for index, (name, usual, holds_packages) in enumerate(CACHES):
        if not (variables.get(name) or usual):
            continue
        place = Path(variables.get(name) or Path.home() / usual).resolve()
        if _under(place, roots):
            continue
        upper, work = folder / str(index) / "upper", folder / str(index) / "work"
        upper.mkdir(parents=True, exist_ok=True)
        work.mkdir(exist_ok=True)
        if overlays and os.path.isdir(place):
            mounts.append(
                (place, ["--overlay-src", str(place), "--overlay", str(upper), str(work), str(place)])
            )
        elif name and not (holds_packages and os.path.isdir(place)):
            moved[name] = str(SCRATCH / name.lower())
            mounts.append((Path(moved[name]), ["--bind", str(upper), moved[name]]))
    return mounts, moved
