"""A program on a real terminal, in a tmux server of its own."""

import os
import shlex
import subprocess
import tempfile
import time

from programs import need


def until(look, describe=lambda: "", seconds=30):
    """The first true result of `look`."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"Timed out.\n{describe()}"
        time.sleep(0.02)
    return seen


class Terminal:
    def __init__(self, command, folder, columns=140, lines=40):
        # A socket's path must be short, which a test's own folder is not.
        self.sockets = tempfile.TemporaryDirectory()
        size = ("-x", str(columns), "-y", str(lines))
        self.tmux("new-session", "-d", *size, "-c", str(folder), shlex.join(map(str, command)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server", check=False)
        self.sockets.cleanup()

    def tmux(self, *arguments, check=True):
        command = [need("tmux"), "-u", "-f", os.devnull, "-S", f"{self.sockets.name}/tmux", *arguments]
        environment = {**os.environ, "COLORTERM": "truecolor", "LANG": "C.UTF-8", "SHELL": "/bin/sh"}
        done = subprocess.run(command, env=environment, check=check, capture_output=True, encoding="utf-8")
        return done.stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, text):
        self.tmux("send-keys", "-l", text)
        self.press("Enter")

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *(("-e", "-N") if colours else ()))

    def shows(self, text):
        return until(lambda: text in (screen := self.screen()) and screen, self.screen)
