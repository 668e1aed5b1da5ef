"""Real VS Code (code-server) with the built extension installed, and a Chromium to look at it."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

from .window import Window

EXTENSION = Path(__file__).resolve().parents[3] / "editors" / "vscode"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "workbench.tips.enabled": False,
    "window.autoDetectColorScheme": True,
    "security.workspace.trust.startupPrompt": "always",
    "files.autoSave": "off",
    "files.hotExit": "off",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "chat.disableAIFeatures": True,
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "typescript.disableAutomaticTypeAcquisition": True,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
}


# One key takes a window back to where it began, since a new window takes seconds to load.
RESET = ["draftline.ui.stop", "draftline.ui.rejectAll", "workbench.action.files.saveFiles"]
RESET += ["workbench.action.closeAllEditors", "notifications.clearAll", "draftline.ui.new"]
KEYS = [{"key": "ctrl+alt+f9", "command": "runCommands", "args": {"commands": RESET}}]


def package():
    """The .vsix, built again if any source is newer."""
    vsix = EXTENSION / "draftline.vsix"
    sources = [EXTENSION / "package.json", *EXTENSION.glob("src/**/*"), *EXTENSION.glob("webview/*")]
    if not (EXTENSION / "node_modules").is_dir():
        subprocess.run(["npm", "ci"], cwd=EXTENSION, check=True)
    if not vsix.exists() or vsix.stat().st_mtime < max(source.stat().st_mtime for source in sources):
        subprocess.run(["npm", "run", "--silent", "package"], cwd=EXTENSION, check=True)
    return vsix


class CodeServer:
    def __init__(self, process, url, context, settings_file):
        self.process, self.url, self.context, self.settings_file = process, url, context, settings_file

    def open(self, folder, trust=True):
        page = self.context.new_page()
        page.goto(f"{self.url}?folder={folder}")
        page.get_by_role("button", name="Yes, I trust" if trust else "No, I don't trust").click(
            timeout=60_000
        )
        window = Window(page, folder)
        expect(window.status).to_be_visible(timeout=60_000)
        return window

    def configure(self, settings):
        """Change the user's own settings."""
        self.settings_file.write_text(json.dumps(json.loads(self.settings_file.read_text()) | settings))

    def servers(self):
        """The `draftline serve` processes that this VS Code has started."""
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if child.cmdline()[-1:] == ["serve"]:
                    found.append(child)
        return found


@contextmanager
def code_server(folder, model, scale=1):
    """All state is kept under `folder`. Its Draftline talks to the scripted `model`."""
    data = folder / "data"
    # In a remote window, as code-server's are, machine-scoped settings have a file of their own.
    settings_file = data / "Machine" / "settings.json"
    for path, content in (
        (data / "User" / "settings.json", SETTINGS),
        (data / "User" / "keybindings.json", KEYS),
        (settings_file, {"draftline.baseUrl": model.url, "draftline.model": "scripted"}),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    # VSCODE_CLI keeps this PATH, as starting `code` from a terminal does.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "VSCODE_CLI": "1",
        "EXTENSIONS_GALLERY": "{}",
    }
    command = ["code-server", "--user-data-dir", data, "--extensions-dir", folder / "extensions"]
    subprocess.run([*command, "--install-extension", package()], env=environment, check=True)
    command += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-proxy"]
    command += ["--disable-update-check", "--disable-getting-started-override"]

    with ExitStack() as stack:
        log = folder / "code-server.log"
        output = stack.enter_context(log.open("w"))
        process = psutil.Popen(command, env=environment, stdout=output, stderr=output)
        stack.callback(_end, process)
        url = until(lambda: re.search(r"listening on (http://\S+)", log.read_text()), seconds=60)[1]
        chromium = stack.enter_context(sync_playwright()).chromium
        # Chromium's sandbox refuses to run as root.
        browser = chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        context = browser.new_context(
            viewport={"width": 1360, "height": 820}, color_scheme="dark", device_scale_factor=scale
        )
        context.set_default_timeout(20_000)
        expect.set_options(timeout=20_000)
        yield CodeServer(process, url, context, settings_file)


def until(condition, seconds=20):
    """Waits for something outside the page, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


def _end(process):
    family = [*process.children(recursive=True), process]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
