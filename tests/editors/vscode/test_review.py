import re
import threading

from playwright.sync_api import expect
from scripted import call, edit, write

from .code_server import until

THREE = "a = 1\n\n\nb = 2\n\n\nc = 3\n"


def test_from_the_lightbulb_to_stop(window, model):
    window.write({"story.py": THREE})
    window.open("story.py")
    window.keys.press("Control+.")
    expect(window.page.locator(".action-widget .focused")).to_have_text("Ask agent")
    window.keys.press("Enter")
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
