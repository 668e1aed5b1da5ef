"""The built extension in real VS Code. One file, so that one worker runs it and VS Code starts once."""

import base64
import json
import re
import threading

from playwright.sync_api import expect
from programs import need
from scripted import ScriptedModel, call, edit, write

from .code_server import until

THREE = "a = 1\n\n\nb = 2\n\n\nc = 3\n"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


# Review


def test_from_the_lightbulb_to_stop(window, model):
    window.write({"story.py": THREE})
    window.open("story.py")
    window.code_action("Ask agent")
    expect(window.prompt).to_be_focused()
    expect(window.chat.locator(".chip")).to_have_text("story.py")

    more = threading.Event()
    edits = [edit("story.py", f"{name} = {n}", f"{name} = {n}00") for n, name in enumerate("abc", 1)]
    model.reply("I will **scale** ", more, "them.", *edits, write("docs/new.md", "Scaled.\n"))
    window.keys.type("Scale them\n")
    expect(window.transcript.locator("strong")).to_have_text("scale")
    more.set()
    expect(window.proposal).to_contain_text("4 changes in 2 files")
    expect(window.boxes).to_have_count(3)
    window.idle()
    window.shows(THREE)
    assert "b = 2" in model.sent(0)

    window.decide("a = 100", "Accept")
    window.shows(THREE.replace("1", "100"))
    window.decide("b = 200", "Reject")
    expect(window.boxes).to_have_count(1)

    window.editor.locator(".view-line").first.click()
    window.keys.press("Control+Home")
    window.keys.type("# mine\n")
    window.decide("c = 300", "Accept")
    window.shows("# mine\na = 100\n\n\nb = 2\n\n\nc = 300\n")
    window.editor.locator(".view-line").first.click()
    window.keys.press("Control+z")
    window.shows("# mine\na = 100\n\n\nb = 2\n\n\nc = 3\n")

    model.reply("This never ends", threading.Event())
    window.send("Go on")
    expect(window.transcript).to_contain_text("This never ends")
    window.button("Stop").click()
    expect(window.transcript).to_contain_text("Stopped")
    expect(window.proposal).to_contain_text("1 change in 1 file")
    assert window.disk() == {"story.py": THREE}

    window.button("Accept all").click()
    until(lambda: window.disk() == {"story.py": THREE, "docs/new.md": "Scaled.\n"})


def test_diffs_touch_no_file_and_close_when_decided(window, model):
    window.write({"shown.py": THREE})
    model.reply(edit("shown.py", "a = 1", "a = 100"), write("fresh.py", "fresh = True\n"))
    window.ask("Two files")
    review = window.page.locator(".multiDiffEditor")
    window.button("Review all").click()
    expect(review).to_contain_text(re.compile(r"a\s=\s100"))
    expect(review).to_contain_text(re.compile(r"fresh\s=\sTrue"))
    window.tabs.get_by_role("button", name="Close").click()
    expect(window.tabs).to_have_count(0)
    expect(window.proposal).to_contain_text("2 changes")

    window.button("Show changes in fresh.py").click()
    expect(window.tabs).to_have_text(["fresh.py (new file)"])
    assert window.disk() == {"shown.py": THREE}
    window.button("Reject fresh.py").click()
    expect(window.tabs).to_have_count(0)

    window.button("Review all").click()
    model.reply(write("later.py", "later = True\n"))
    window.ask("One more")
    window.decide("Create this file", "Reject")
    expect(review).to_contain_text("Decided")
    window.decide("Replace 1 line", "Accept")
    expect(review).to_be_hidden()
    until(lambda: window.disk() == {"shown.py": THREE.replace("1", "100")})


def test_accept_saves_all_but_open_files_and_a_turn_can_be_reverted(window, model):
    before = {"open.py": "x = 1\n", "closed.py": "y = 1\n", "old.py": "z = 1\n", "gone.py": "w = 1\n"}
    window.write(before)
    window.open("open.py")
    model.reply(
        edit("open.py", "1", "2"),
        edit("closed.py", "1", "2"),
        edit("old.py", "1", "2"),
        call("move_file", path="old.py", to="lib/moved.py"),
        call("move_file", path="gone.py", to=""),
    )
    window.ask("Change everything")
    window.button("Accept all").click()
    until(lambda: window.disk() == {"open.py": "x = 1\n", "closed.py": "y = 2\n", "lib/moved.py": "z = 2\n"})
    window.shows("x = 2\n")
    expect(window.tabs).to_have_text(["open.py"])

    window.command("Draftline: Revert Last Accepted Turn")
    expect(window.proposal).to_contain_text("4 files")
    window.button("Accept and save").click()
    until(lambda: window.disk() == before)
    window.shows("x = 1\n")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)


def test_keys_walk_and_decide_hunks_across_files(window, model):
    window.write({"first.py": THREE, "second.py": "d = 4\n"})
    window.open("first.py")
    model.reply(edit("first.py", "2", "200"), edit("first.py", "3", "300"), edit("second.py", "4", "400"))
    window.ask("Scale")
    position = window.page.locator("#status\\.editor\\.selection")
    for key, line in (("Alt+]", 4), ("Alt+]", 7), ("Alt+[", 4)):
        window.keys.press(key)
        expect(position).to_contain_text(f"Ln {line},")
    window.keys.press("Alt+y")
    expect(window.proposal).to_contain_text("2 changes")
    window.keys.press("Alt+]")
    expect(position).to_contain_text("Ln 7,")
    window.keys.press("Alt+n")
    expect(window.proposal).to_contain_text("1 change")
    window.shows(THREE.replace("2", "200"))
    window.keys.press("Alt+]")
    expect(window.box("d = 400")).to_be_visible()


def test_typing_in_a_hunk_is_a_conflict_that_can_be_redone(window, model):
    window.write({"clash.py": THREE})
    window.open("clash.py")
    hostile = '<img src="x"> [a](command:workbench.action.quit) *&amp;* $(bug) `b`'
    model.reply(edit("clash.py", "a = 1", f"a = '{hostile}'"))
    window.ask("Change a")
    expect(window.boxes.locator("pre")).to_have_text(f"a = '{hostile}'")
    expect(window.boxes.locator("pre :not(span)")).to_have_count(0)

    window.editor.locator(".view-line").first.click()
    window.keys.press("End")
    window.keys.type("7")
    expect(window.box("Conflict")).to_be_visible()
    expect(window.boxes.get_by_role("button", name="Accept")).to_have_count(0)
    window.keys.type("8")
    window.shows(THREE.replace("1", "178"))

    model.reply(edit("clash.py", "a = 178", "a = -178"))
    window.decide("Conflict", "Redo")
    window.picker.locator("input[type=text]").fill("keep my number")
    window.keys.press("Enter")
    window.decide("a = -178", "Accept")
    window.shows(THREE.replace("1", "-178"))
    assert "keep my number" in model.sent()


def test_a_huge_hunk_says_what_its_box_leaves_out_and_keeps_the_file_s_form(window, model):
    path = window.folder / "windows.py"
    path.write_bytes("\ufeffface = '😀 old'\r\n\r\n\r\nrows = []\r\n".encode())
    window.open("windows.py")
    rows = "".join(f"row_{n} = [{n}]\n" for n in range(1500))
    model.reply(edit("windows.py", "old", "new"), edit("windows.py", "rows = []\n", rows))
    window.ask("Fill it")
    expect(window.box("face").locator("pre span span")).to_have_text("new")
    expect(window.box("row_0")).to_contain_text(re.compile(r"\d+ more lines than fit here"))
    window.button("Accept and save").click()
    until(lambda: path.read_bytes() == f"\ufeffface = '😀 new'\n\n\n{rows}".replace("\n", "\r\n").encode())


# Chat


def test_markup_in_a_reply_stays_text_and_fetches_nothing(window, model):
    with ScriptedModel() as bait:
        connections = []
        bait.verify_request = lambda request, address: connections.append(address)
        markup = [
            f'<img src="{bait.url}/a.png" onerror="document.title=1">',
            f'<script src="{bait.url}/a.js">document.title=1</script>',
            f'<iframe src="{bait.url}"></iframe><link rel="stylesheet" href="{bait.url}/a.css">',
            f"![secret]({bait.url}/b.png)",
            "[run](javascript:alert(1))",
        ]
        links = "[quit](command:workbench.action.quit) [app](vscode://settings) [disk](file:///a)"
        fence = f'```"><img src={bait.url}>\n{markup[0]}\n```'
        reply = "\n\n".join([*markup, links, fence])
        model.reply({"reasoning_content": markup[0]}, reply, call("read_file", path=markup[0]))
        window.ask(markup[1])
        for text in markup:
            expect(window.transcript.locator(".markdown").first).to_contain_text(text)
        expect(window.transcript.locator("img, script, iframe, link, style, [onerror]")).to_have_count(0)
        expect(window.transcript.locator(f"a:not([href^='{bait.url}'], .file)")).to_have_count(0)

        # The second line of defence: the page's policy refuses an image even if one got in.
        refused = window.transcript.evaluate(
            """(log, src) => new Promise((resolve) => {
                document.onsecuritypolicyviolation = (event) => resolve(event.effectiveDirective);
                log.append(Object.assign(new Image(), { src }));
            })""",
            bait.url,
        )
        assert refused == "img-src"
        assert connections == []


def test_an_answer_has_highlighting_links_and_folded_details(window, model):
    window.write({"src/linked.py": "one = 1\ntwo = 2\nthree = 3\n"})
    model.reply({"reasoning_content": "Let me look."}, call("read_file", path="src/linked.py"))
    steps = [threading.Event() for _ in range(2)]
    model.reply(
        "Intro.\n\n1. one\n\n2",
        steps[0],
        ". two\n\n```python\nx = 1\n\n",
        steps[1],
        "\ndef f(): ...\n```\n\nSee src/linked.py:3, not `os.path`.",
    )
    window.send("Where is three?")
    expect(window.transcript).to_contain_text("one")
    steps[0].set()
    expect(window.transcript).to_contain_text("x = 1")
    steps[1].set()
    window.idle()
    expect(window.transcript.locator("ol")).to_have_count(1)
    expect(window.transcript.locator("ol li")).to_have_text(["one", "two"])
    expect(window.transcript.locator("pre .hljs-keyword")).to_have_text("def")

    for folded, text in ((".reasoning", "Let me look."), (".tool", "two = 2")):
        expect(window.transcript.get_by_text(text)).to_be_hidden()
        window.transcript.locator(f"{folded} summary").press("Enter")
        expect(window.transcript.get_by_text(text)).to_be_visible()

    window.transcript.get_by_role("link").click()
    expect(window.tabs).to_have_text(["linked.py"])
    expect(window.page.locator("#status\\.editor\\.selection")).to_contain_text("Ln 3,")

    expect(window.chat.locator(".context .label")).to_contain_text("tokens")
    colours = window.chat.locator(".bar span:visible").evaluate_all(
        "(parts) => parts.map((part) => getComputedStyle(part).backgroundColor)"
    )
    assert len(set(colours)) == 4


def test_a_prompt_takes_mentions_and_images_and_can_be_resent(window, model):
    window.write({"notes/mentioned.txt": "the password is swordfish\n"})
    window.keys.type("Read @notes/men")
    expect(window.chat.get_by_role("option")).to_have_text(["@notes/mentioned.txt"])
    window.keys.press("Tab")
    expect(window.prompt).to_have_value("Read @notes/mentioned.txt ")
    with window.page.expect_file_chooser() as chooser:
        window.button("Attach an image").click()
    chooser.value.set_files({"name": "dot.png", "mimeType": "image/png", "buffer": PIXEL})
    expect(window.chat.locator(".chip")).to_have_text("dot.png")
    model.reply("First answer.")
    window.button("Send").click()
    expect(window.transcript).to_contain_text("First answer.")
    window.idle()
    assert "swordfish" in model.sent()
    assert base64.b64encode(PIXEL).decode() in json.dumps(model.requests[-1])

    window.prompt.press("ArrowUp")
    expect(window.prompt).to_have_value(re.compile("Read @notes"))
    window.ask("Never mind")
    expect(window.transcript).not_to_contain_text("First answer.")
    assert "First answer." not in model.sent()


def test_read_only_proposes_nothing(window, model):
    window.write({"kept.py": "x = 1\n"})
    window.button("Edit").click()
    model.reply(edit("kept.py", "1", "2"))
    window.ask("Plan it")
    window.button("Read-only").click()
    expect(window.transcript.locator(".tool.failed")).to_be_visible()
    expect(window.proposal).to_be_hidden()


def test_a_follow_up_waits_its_turn(window, model):
    more = threading.Event()
    model.reply("Thinking", more)
    model.reply("Second answer.")
    window.send("One")
    expect(window.transcript).to_contain_text("Thinking")
    window.send("Two")
    expect(window.chat.locator(".activity")).to_contain_text("1 queued")
    more.set()
    expect(window.transcript).to_contain_text("Second answer.")


def test_history_resumes_exports_and_deletes(window, model):
    model.reply("Forty-two.")
    window.ask("The old question")
    window.page.get_by_role("button", name="New Conversation").click()
    expect(window.transcript).to_be_hidden()
    history = window.page.get_by_role("button", name="Conversation History")
    history.click()
    window.row("The old question").click()
    expect(window.transcript).to_contain_text("Forty-two.")

    history.click()
    window.row("The old question").hover()
    window.row("The old question").get_by_role("button", name="Export").click()
    window.row("Markdown").click()
    expect(window.editor).to_contain_text("Forty-two.")
    window.command("View: Revert and Close Editor")

    history.click()
    window.row("The old question").hover()
    window.row("The old question").get_by_role("button", name="Delete").click()
    window.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(window.transcript).to_be_hidden()
    expect(window.picker).to_be_visible()
    expect(window.row("The old question")).to_be_hidden()


def test_the_model_switches_in_mid_conversation(window, model):
    window.ask("Before")
    for old, new in (("scripted", "other"), ("other", "scripted")):
        window.button(old).click()
        window.row("Another model").click()
        window.picker.get_by_placeholder("provider/model").fill(new)
        window.keys.press("Enter")
        expect(window.status).to_contain_text(new)
        window.ask(f"After {new}")
        assert model.requests[-1]["model"] == new
        assert "Before" in model.sent()


def test_a_hidden_chat_shows_itself_for_a_turn_and_leaves_the_keyboard_alone(window, model):
    window.write({"quiet.py": "x = 1\n"})
    window.open("quiet.py")
    window.keys.press("Control+b")
    expect(window.page.locator(".part.sidebar")).to_be_hidden()
    model.reply(edit("quiet.py", "x = 1\n", "x = 1\ny = 2\n"))
    window.code_action("Add docs")
    expect(window.proposal).to_be_visible()
    expect(window.box("y = 2")).to_be_visible()
    window.keys.press("Control+Home")
    window.keys.type("z")
    window.shows("zx = 1\n")


# Commands and checks


def test_a_command_needs_a_yes_and_takes_typed_input(window, model):
    command = "echo $((6 * 7))?; read name; echo hello $name; cat"
    model.reply(call("run_command", command=command))
    model.reply(call("run_command", command=command))
    window.send("Run it")
    expect(window.chat.locator(".question pre")).to_have_text(command)
    expect(window.status).to_contain_text("needs your answer")
    window.button("Deny").click()
    expect(window.transcript.locator(".tool")).to_have_count(2)
    window.button("Allow and type input").click()
    output = window.transcript.locator(".tool.running .output")
    expect(output).to_contain_text("42?")
    window.chat.get_by_label("Input for the command").fill("Ada")
    window.keys.press("Enter")
    expect(output).to_contain_text("hello Ada")
    expect(window.page.locator(".statusbar")).not_to_contain_text("echo")
    window.button("End input").click()
    window.idle()
    denied, allowed = model.results()
    assert "42?" not in denied
    assert "hello Ada" in allowed


def test_an_approval_is_remembered_until_revoked(window, model):
    need("bwrap")
    for _ in range(2):
        model.reply(call("run_command", command="echo remembered"))
    window.send("Run it twice")
    window.button("Always allow").click()
    window.idle()
    assert ["remembered" in result for result in model.results()] == [True, True]

    window.command("Draftline: Remembered Approvals")
    window.row("echo remembered").click()
    window.picker.get_by_role("button", name="OK").click()
    expect(window.picker).to_be_hidden()
    model.reply(call("run_command", command="echo remembered"))
    window.send("Again")
    expect(window.chat.locator(".question")).to_be_visible()
    window.button("Stop").click()
    expect(window.chat.locator(".question")).to_be_hidden()


def test_the_badge_follows_the_real_check(window, model):
    need("bwrap")
    need("make")
    window.write({"Makefile": "test:\n\tgrep -q fixed state.txt\n", "state.txt": "broken\n\n\nother\n"})
    window.open("state.txt")
    model.reply(edit("state.txt", "broken", "fixed"), edit("state.txt", "other", "another"))
    window.send("Fix it")
    expect(window.chat.locator(".question pre")).to_have_text("make test")
    window.button("Allow").click()
    badge = window.proposal.locator(".check .label")
    expect(badge).to_contain_text("passed")
    window.decide("fixed", "Reject")
    expect(badge).to_contain_text("stale")
    window.button("Rerun check").click()
    expect(badge).to_contain_text("fail")


# Other language servers


def test_the_agent_sees_what_the_typescript_server_knows(window, model):
    window.write(
        {
            "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": []}}',
            "price.ts": "export function price(): number {\n  return 1;\n}\nconst wrong: string = 5;\n",
            "alias.ts": 'import { price as cost } from "./price";\nexport const total = cost();\n',
            "namesake.ts": "export const label = { price: 'unrelated' };\n",
        }
    )
    window.open("price.ts")
    expect(window.editor.locator(".squiggly-error")).to_be_visible(timeout=60_000)
    model.reply(call("lookup", symbol="price"))
    model.reply(edit("price.ts", "return 1;", "return 'one';"))
    window.ask("Who uses it? Mind @diagnostics please")
    assert "Type 'number' is not assignable to type 'string'" in model.sent(0)
    # No search for the name could find the first or leave out the second.
    assert "total = cost()" in model.results()[0]
    assert "unrelated" not in model.results()[0]

    window.button("Accept all").click()
    model.reply("Mending it.")
    window.button("Fix").click()
    expect(window.transcript).to_contain_text("Mending it.")
    assert "Type 'string' is not assignable to type 'number'" in model.sent()


# The server, keys and trust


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
    expect(window.toasts).to_have_count(0)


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
