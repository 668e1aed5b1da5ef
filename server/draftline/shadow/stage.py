"""The file work around a run. All of it blocks, so a Shadow calls it on a thread of its own."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from draftline.shadow.changes import Change, changes
from draftline.shadow.command import Backend, Command
from draftline.shadow.environment import environment, python, shell
from draftline.shadow.mirror import Mirror
from draftline.shadow.private import own_folders, private_paths
from draftline.shadow.process import Launch
from draftline.shadow.relocate import Relocation
from draftline.shadow.sandbox import sandbox
from draftline.shadow.scan import SecretScan
from draftline.shadow.store import Store, remove
from draftline.shadow.view import Files, View

CHOICES = ("overlay", "sandboxed-copy", "copy")
PROBE_SECONDS = 10


@dataclass
class Lane:
    """The views for one kind of run. Runs with and without the draft never share outputs."""

    folder: Path
    views: list[View]
    relocation: Relocation | None
    laid: Files = field(default_factory=dict)
    secrets: list[Path] = field(default_factory=list)
    started_ns: int = 0


class Stage:
    def __init__(self, roots: list[Path], wanted: str, closed: threading.Event) -> None:
        self.roots = roots
        self._closed = closed
        # A folder inside another is already part of that one's view.
        self._tops = [root for root in roots if not any(other in root.parents for other in roots)]
        self._store = Store()
        self._own = frozenset(map(str, own_folders()))
        self._scans = [SecretScan(root) for root in self._tops]
        self._lanes: dict[bool, Lane] = {}
        self._bwrap = shutil.which("bwrap") if sys.platform == "linux" else None
        self.backend = self._probe(wanted)

    def close(self) -> None:
        self._store.close()

    def _probe(self, wanted: str) -> Backend:
        """Try the real mounts: bubblewrap can be too old or forbidden, and a folder can refuse an overlay."""
        reason = f"DRAFTLINE_SHADOW is {wanted}"
        for kind in CHOICES[CHOICES.index(wanted) : -1]:
            if not self._bwrap:
                reason = (
                    "bubblewrap is not installed" if sys.platform == "linux" else "the sandbox needs Linux"
                )
                break
            lane = self._lane(kind, self._store.folder / "probe")
            try:
                for view in lane.views:
                    view.probe()
                variables = environment(self.roots[0], ())
                arguments = [
                    *self._sandbox(kind, lane, variables, self._private(), False),
                    shell(),
                    "-c",
                    ":",
                ]
                done = subprocess.run(
                    arguments,
                    env=variables,
                    input=b"",
                    capture_output=True,
                    start_new_session=True,
                    timeout=PROBE_SECONDS,
                )
                if done.returncode == 0:
                    return Backend(kind, "" if kind == "overlay" else reason)
                reason = done.stderr.decode(errors="replace").strip() or "bubblewrap failed"
            except (OSError, subprocess.TimeoutExpired) as error:
                reason = f"{kind} failed: {getattr(error, 'strerror', 'no answer')}"
            finally:
                remove(lane.folder)
        return Backend("copy", reason)

    def _lane(self, kind: str, folder: Path) -> Lane:
        if kind == "overlay":
            from draftline.shadow.overlay import Overlay

            return Lane(folder, [Overlay(root, folder / str(n)) for n, root in enumerate(self._tops)], None)
        # Copies keep their whole paths, so that "../other" leads from one workspace folder to the next.
        trees = {
            root: folder.joinpath("copy", root.drive.strip(":\\"), *root.parts[1:]) for root in self._tops
        }
        relocation = Relocation(trees) if kind == "copy" else None
        views: list[View] = [Mirror(*pair, self._own, relocation, self._closed) for pair in trees.items()]
        return Lane(folder, views, relocation)

    def _private(self) -> set[Path]:
        return private_paths(self._tops)

    def _sandbox(
        self, kind: str, lane: Lane, variables: dict[str, str], private: set[Path], network: bool
    ) -> list[str]:
        assert self._bwrap
        arguments = sandbox(
            lane.views, lane.folder, variables, private, overlays=kind == "overlay", network=network
        )
        return [self._bwrap, *arguments, "--chdir", str(self.roots[0]), "--"]

    def forget_outputs(self) -> None:
        for view in self._lanes[True].views if True in self._lanes else []:
            view.stale = True

    def prepare(self, command: Command, files: Files, keys: Collection[str]) -> Launch:
        if command.draft not in self._lanes:
            folder = self._store.folder / ("draft" if command.draft else "base")
            self._lanes[command.draft] = self._lane(self.backend.kind, folder)
        lane = self._lanes[command.draft]
        secrets = [path for scan in self._scans for path in scan.secrets(self._own)]
        private = self._private() | {
            path.resolve() for path in secrets if path.is_symlink() and path.exists()
        }
        lane.secrets = [path for path in {*secrets, *private} if not path.is_dir()]
        lane.laid, lane.started_ns = files, time.time_ns()
        for view in lane.views:
            view.lay(files, lane.secrets)
            view.stale = True  # until `collect` has seen what the command did

        variables = environment(self.roots[0], keys)
        folder = self.roots[0]
        if lane.relocation:
            remove(lane.folder / "proof")
            variables = lane.relocation.environment(variables, lane.folder / "proof")
            folder = Path(lane.relocation.moved(str(folder)))
        arguments = [python(variables) if command.python else shell(), "-c", command.text]
        if lane.relocation:
            return Launch(
                command.text if os.name == "nt" and not command.python else arguments,
                folder,
                variables,
                False,
            )
        wrapper = self._sandbox(self.backend.kind, lane, variables, private, command.network)
        return Launch(wrapper + arguments, lane.folder, variables, True)

    def collect(self, command: Command) -> list[Change]:
        lane, found = self._lanes[command.draft], []
        for view in lane.views:
            own = changes(view.touched(), lane.laid, lane.secrets, lane.started_ns)
            view.note({change.path: change.after for change in own if not change.refusal})
            view.stale = False
            found += own
        return found

    def doubt(self, command: Command, launch: Launch) -> str:
        """Why the run may have used the original code in place of the draft."""
        lane = self._lanes[command.draft]
        if (
            lane.relocation
            and any(path.suffix == ".py" for path in lane.laid)
            and not (lane.folder / "proof").exists()
            and lane.relocation.installed_outside(command.text, launch.variables["PATH"])
        ):
            return "an editable install points at the original files, and Python ran without PYTHONPATH"
        return ""

    def restored(self, command: Command, output: str) -> str:
        """Output with the project's own paths in place of the copy's."""
        relocation = self._lanes[command.draft].relocation
        return relocation.restored(output) if relocation else output
