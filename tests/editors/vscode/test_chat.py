import base64
import json
import re
import threading

from playwright.sync_api import expect
from scripted import ScriptedModel, call, edit

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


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
    steps = [threading.Event() for _ in range(3)]
    model.reply("Intro.\n\n1. one\n\n2", steps[0], ". two\n\n```python\nx = 1\n\n", steps[1], "\ndef f(): ...\n```\n\n",
                "See src/linked.py:3, not `os.path`.")  # fmt: skip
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
