"""Typing, asking and accepting in real VS Code: code-server and headless Chromium, both on this machine.

A keystroke is timed in the page, from its keydown to the end of the frame that shows it. Each case is 80
keys, about ten a second, in a file of 2,000 lines with the chat open. The 200 hunks are in that file, below
the cursor, so that every key rebases them. The answer is 20,000 chunks of prose, lists and code, spread
over the typing. Ask is from Enter to the hunk's box in the editor, with a scripted model that answers at
once. Accept is from the click to the new text in the editor. Those two are medians of 7.
The 30 files are accepted once, with their diff on view, and timed until all are on disk.
"""

import itertools
import statistics
import tempfile
import time
from pathlib import Path

from editors.vscode.code_server import code_server, until
from playwright.sync_api import expect
from scripted import ScriptedModel, edit

FILES = 30
KEYS = 80
TOKENS = 20_000
STREAM_SECONDS = 11
SOURCE = "# \n" + "".join(f"value_{n} = {'OLD' if n % 10 == 9 else n}\n" for n in range(2_000))
SECTION = (
    "## Step\n\nThe **total** in `cart.py:12` leaves out the quantity, so three cost the same as one."
    "\n\n- sum each line\n- then take off the discount\n\n```python\ndef total(items):\n"
    "    return sum(item.price * item.quantity for item in items)\n```\n\n"
)
WATCH_KEYS = """() => {
    const waiting = [];
    window.delays = [];
    addEventListener("keydown", (event) => event.key === "x" && waiting.push(event.timeStamp), true);
    const lines = document.querySelector(".editor-instance .view-lines");
    let shown = 0;
    new MutationObserver(() => {
        const typed = lines.textContent.split("x").length - 1;
        const keys = waiting.splice(0, typed - shown);
        shown = typed;
        setTimeout(() => delays.push(...keys.map((key) => performance.now() - key)));
    }).observe(lines, { childList: true, subtree: true, characterData: true });
}"""
# Resolves to the clock's time when an element first holds a text.
WATCH_TEXT = """([selector, text]) => {
    window.seen = new Promise((resolve) => new MutationObserver((_, observer) => {
        const found = [...document.querySelectorAll(selector)];
        if (!found.some((element) => element.textContent.includes(text))) return;
        observer.disconnect();
        resolve(Date.now());
    }).observe(document.body, { childList: true, subtree: true }));
}"""
WATCH_EVENT = "(element, type) => element.addEventListener(type, () => (window.began = Date.now()), true)"


def run() -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        code_server(Path(folder), model) as vscode,
    ):
        (project := Path(folder).resolve() / "project").mkdir()
        (project / "values.py").write_text(SOURCE)
        (project / "small.py").write_text("number = 1000\n")
        window = vscode.open(project)
        window.reset()
        window.open("small.py")
        window.ask("Warm up")
        asks, accepts = zip(*(_ask_and_accept(window, model, n) for n in range(1000, 1007)), strict=True)
        figures = {
            "ask to visible hunk (ms)": statistics.median(asks),
            "accept to changed text (ms)": statistics.median(accepts),
        }

        window.open("values.py")
        window.page.evaluate(WATCH_KEYS)
        figures |= _type(window, "nothing pending")

        model.reply(edit("values.py", "OLD", "NEW", replace_all=True))
        window.ask("Renew")
        expect(window.proposal).to_contain_text("200 changes")
        figures |= _type(window, "200 pending hunks")
        window.button("Reject all").click()

        model.replies.append(_answer())
        window.send("Explain")
        expect(window.transcript).to_contain_text("Step")
        figures |= _type(window, "a 20,000-token answer streaming")
        expect(window.transcript).to_contain_text("The end.")

        window.reset()
        return figures | {f"accept and save {FILES} closed files (ms)": _accept_many(window, model)}


def _accept_many(window, model):
    names = [f"closed_{n}.py" for n in range(FILES)]
    window.write(dict.fromkeys(names, "OLD\n"))
    model.reply(*(edit(name, "OLD", "NEW") for name in names))
    window.ask("Renew these")
    window.button("Review all").click()
    expect(window.boxes.first).to_be_visible()
    began = time.perf_counter()
    window.button("Accept all").click()
    until(lambda: all((window.folder / name).read_text() == "NEW\n" for name in names), seconds=60)
    return (time.perf_counter() - began) * 1000


def _answer():
    pieces = itertools.cycle(SECTION[start : start + 4] for start in range(0, len(SECTION), 4))
    for _ in range(TOKENS // 40):
        yield from itertools.islice(pieces, 40)
        time.sleep(STREAM_SECONDS * 40 / TOKENS)
    yield "\n\nThe end."


def _type(window, case):
    window.editor.locator(".view-line", has_text="#").click()
    window.keys.press("End")
    window.keys.type("x" * KEYS, delay=80)
    window.page.wait_for_function(f"() => delays.length === {KEYS}")
    delays = window.page.evaluate("delays.splice(0)")
    window.keys.press("Control+Backspace")
    return {
        f"keystroke with {case}, median (ms)": statistics.median(delays),
        f"keystroke with {case}, 95th percentile (ms)": statistics.quantiles(delays, n=20)[-1],
    }


def _ask_and_accept(window, model, number):
    old, new = str(number), str(number + 1)
    page = window.page
    model.reply(edit("small.py", old, new))
    page.evaluate(WATCH_TEXT, [".review-widget", new])
    window.prompt.evaluate(WATCH_EVENT, "keydown")
    window.send("Add one")
    ask = page.evaluate("seen") - window.prompt.evaluate("() => began")
    window.idle()

    page.evaluate(WATCH_TEXT, [".view-lines", new])
    page.locator("body").evaluate(WATCH_EVENT, "click")
    window.decide(new, "Accept")
    accept = page.evaluate("seen") - page.evaluate("began")
    expect(window.boxes).to_have_count(0)
    return ask, accept
