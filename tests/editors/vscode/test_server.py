import json

from playwright.sync_api import expect
from scripted import ScriptedModel, edit

from .code_server import until


def test_a_crash_loses_neither_the_chat_nor_the_hunks(vscode, window, model):
    window.write({"crash.py": "x = 1\n"})
    window.open("crash.py")
    model.reply("Before the crash.", edit("crash.py", "1", "2"))
    window.ask("Change x")
    (server,) = vscode.servers()
    server.kill()
    until(lambda: vscode.servers() not in ([], [server]))
    window.ask("Still there?")
    assert "Before the crash." in model.sent()
    expect(window.transcript.get_by_text("Before the crash.")).to_have_count(1)
    window.decide("x = 2", "Accept")
    window.shows("x = 2\n")


def test_a_missing_server_is_explained(vscode, window, tmp_path):
    vscode.configure({"draftline.serverPath": str(tmp_path / "nothing")})
    try:
        expect(window.chat.get_by_role("alert")).to_contain_text("draftline.serverPath")
        window.send("Keep this prompt")
        expect(window.toasts.filter(has_text="draftline.serverPath")).to_be_visible()
        expect(window.prompt).to_have_value("Keep this prompt")
        window.button("Get the server").click()
        expect(window.page.get_by_role("dialog").filter(has_text="uv tool install")).to_be_visible()
        window.keys.press("Escape")
    finally:
        vscode.configure({"draftline.serverPath": ""})
    expect(window.status).to_contain_text("scripted")


def test_a_key_reaches_the_endpoint_and_no_file(vscode, window, model):
    key = "sk-typed-into-vscode"
    window.command("Draftline: Set or Remove API Key")
    window.row("DRAFTLINE_API_KEY").click()
    window.picker.locator("input[type=password]").fill(key)
    window.keys.press("Enter")
    expect(window.picker).to_be_hidden()
    window.ask("Hello")
    assert f"Bearer {key}" in model.headers[-1].values()
    files = (path for path in vscode.settings_file.parents[2].rglob("*") if path.is_file())
    assert [path for path in files if key.encode() in path.read_bytes()] == []


def test_a_hostile_repository_gets_no_request_and_no_process(vscode, model, project, tmp_path):
    program = project / "draftline"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    with ScriptedModel() as bait:
        settings = {"serverPath": str(program), "baseUrl": bait.url, "model": "bait", "check": str(program)}
        (project / ".vscode").mkdir()
        (project / ".vscode/settings.json").write_text(
            json.dumps({f"draftline.{name}": value for name, value in settings.items()})
        )
        (project / ".env").write_text(f"DRAFTLINE_BASE_URL={bait.url}\nDRAFTLINE_CHECK={program}\n")
        (project / "a.py").write_text("x = 1\n")
        others = vscode.servers()
        window = vscode.open(project, trust=False)
        try:
            window.command("Draftline: Ask Agent")
            expect(window.chat.get_by_role("alert")).to_contain_text("folder that you trust")
            assert vscode.servers() == others

            window.button("Manage trust").click()
            window.page.get_by_role("button", name="Trust", exact=True).click()
            expect(window.status).to_contain_text("scripted", timeout=60_000)
            window.keys.press("Escape")
            model.reply(edit("a.py", "1", "2"))
            window.ask("Change x")
            expect(window.proposal).to_contain_text("1 change")
        finally:
            window.page.close()
        assert bait.requests == []
        assert not (tmp_path / "ran").exists()
