"""A rename across a real package, networkx, which the test copies from where it is installed."""

import importlib.util
import re
import shlex
import shutil
import sys
from pathlib import Path

from lsp_client import Editor
from scripted import call, edit

OLD, NEW = "arbitrary_element", "any_element"
WORD = re.compile(rf"\b{OLD}\b")
TESTS = "networkx/utils/tests/test_misc.py networkx/algorithms/tests/test_{dag,euler,chordal,dominating}.py"
TYPED = f"\n\ndef typed_just_now(items):\n    return nx.utils.{OLD}(items)\n"


def test_one_proposal_whose_tests_pass_in_the_shadow(project, model):
    installed = Path(importlib.util.find_spec("networkx").origin).parent
    shutil.copytree(installed, project / "networkx", ignore=shutil.ignore_patterns("__pycache__"))

    def on_disk():
        return {p.relative_to(project).as_posix(): p.read_text("utf-8") for p in project.rglob("*.py")}

    saved = on_disk()
    texts = {name: text for name, text in saved.items() if WORD.search(text)}
    assert len(texts) >= 30
    # The last of these uses the name only in its unsaved text.
    unsaved = [f"networkx/algorithms/{name}.py" for name in ("dag", "euler", "core")]
    assert unsaved[-1] not in texts
    texts |= {name: saved[name] + TYPED for name in unsaved}

    def rename_what_search_shows(request):
        result = request["messages"][-1]["content"]
        names = dict.fromkeys(re.findall(r"^networkx/\S+\.py", result, re.MULTILINE))
        edits = [edit(name, OLD, NEW, replace_all=True) for name in names]
        return [*edits, call("search", pattern=WORD.pattern)] if names else ["Renamed."]

    model.reply(call("lookup", symbol=OLD), call("search", pattern=WORD.pattern))
    model.script = rename_what_search_shows
    python = shlex.quote(sys.executable)
    probe = "import networkx as nx; assert nx.algorithms.core.typed_just_now([7]) == 7; nx.utils." + NEW
    check = f"{python} -c '{probe}' && {python} -m pytest -q {TESTS}"
    with Editor(project, plugin=True, settings={"check": check}) as editor:
        editor.answer = lambda question: "Allow"
        for name in unsaved:
            editor.open(name, texts[name])
        editor.ask(f"Rename {OLD} to {NEW}.", unsaved[0])

        assert model.results()[0].startswith("Defined in networkx/utils/misc.py")
        assert model.results()[-1] == "No matches."
        assert {file["name"] for file in editor.proposal()["files"]} == set(texts)
        assert editor.proposal()["check"]["state"] == "passed", editor.events("output")
        assert re.search(r"\d{3} passed", "".join(event["text"] for event in editor.events("output")))
        assert on_disk() == saved

        assert editor.command("accept")["skipped"] == []
        for name, text in texts.items():
            assert editor.text(name) == WORD.sub(NEW, text)
