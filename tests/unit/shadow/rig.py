"""The command tools on a real workspace, with a user who answers from a list."""

import asyncio
import hashlib
import os
import secrets
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest
from draftline.settings import Settings
from draftline.shadow.shadow import Shadow
from draftline.tools.check import Check
from draftline.tools.execute_code import execute_code
from draftline.tools.run_command import run_command
from draftline.tools.tool import Context
from draftline.user import ALLOW, User
from draftline.workspace.review import Review, Selection
from draftline.workspace.workspace import Workspace


class Rig(User):
    def __init__(self, *roots):
        self.root = roots[0]
        self.workspace = Workspace(roots)
        self.draft = self.workspace.draft
        self.shadow = Shadow(self.workspace)
        self.answers, self.questions, self.shown, self.states, self.typed = [], [], [], [], []
        self.context = Context(self.workspace, self.shadow, self, Settings(), self.shown.append)
        self.checker = Check(lambda: self.states.append(self.badge.state))

    async def choose(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.answers else ALLOW

    async def typed_input(self):
        for text in self.typed:
            yield text

    def set(self, **settings):
        self.context = replace(self.context, settings=replace(self.context.settings, **settings))

    def edit(self, name, text):
        self.draft.propose(self.root / name, text)

    def text(self, name):
        return self.draft.text(self.root / name)

    def reject(self, **selection):
        Review(self.workspace).reject(Selection(**selection))

    @property
    def hunks(self):
        return sorted((self.workspace.gate.name(file.path), hunk.kind) for file, hunk in self.draft.pending())

    @property
    def badge(self):
        return self.checker.badge(self.workspace)

    async def run(self, command):
        return await run_command.run(self.context, {"command": command})

    async def output(self, command):
        """The output of a command that must succeed."""
        status, _, output = (await self.run(command)).partition("\n")
        assert status == "Exit status 0.", output
        return output

    async def python(self, code):
        return await execute_code.run(self.context, {"code": code})

    async def check(self, asked=False):
        return await self.checker.run(self.context, asked)


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def tree_hash(root):
    """Names, modes, times and contents, of ignored files too."""
    digest = hashlib.sha256()
    for path in sorted(root.rglob("*")):
        status = path.lstat()
        digest.update(f"{path} {status.st_mode} {status.st_mtime_ns}".encode())
        if path.is_file() and not path.is_symlink():
            digest.update(path.read_bytes())
    return digest.hexdigest()


def long_sleep():
    """A command that no other process on the machine has."""
    return f"sleep 1000.{secrets.randbelow(10**9)}"


def running(command):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if command in " ".join(process.cmdline()):
                found.append(process)
    return found


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.03)
