from playwright.sync_api import expect
from programs import need
from scripted import call, edit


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
