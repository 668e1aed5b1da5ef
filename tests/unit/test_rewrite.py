"""The small-model mode."""

import pytest
from draftline.agent.agent import Agent
from draftline.agent.ask import Ask
from draftline.agent.choice import Choice
from draftline.agent.events import Ended, Notice
from draftline.agent.intent import is_question
from draftline.user import User
from draftline.workspace.workspace import Workspace

CALC = "import math\n\n\ndef add(a, b):\n    return a - b\n\n\ndef root(a):\n    return math.sqrt(a)\n"
FIXED = CALC.replace("a - b", "a + b")


def block(code):
    return f"Sure.\n```python\n{code}```\nThat fixes it."


@pytest.fixture
async def ask(project, model):
    """Runs a turn, and returns the draft by file name. `ask.told` is what the user was told."""
    workspace = Workspace([project])
    agent = Agent(workspace, User(), Choice({"mode": "rewrite"}))

    async def run(prompt, name=None, **more):
        agent.ask(Ask(prompt, name and project / name, **more))
        await agent.idle()
        return {path.name: workspace.draft.text(path) for path in workspace.draft.paths()}

    run.told = []
    agent.listeners.append(lambda event: isinstance(event, Notice | Ended) and run.told.append(event.text))
    (project / "calc.py").write_text(CALC)
    yield run
    await agent.close()


@pytest.mark.parametrize(
    ("prompt", "question"),
    [
        ("what does this file do?", True),
        ("Explain the loop", True),
        ("这个函数做什么？", True),
        ("Can you fix the loop?", False),
        ("Why is it slow? Make it faster.", False),
        ("use x ? a : b here", False),
        ("is_even is wrong for 0", False),
        ("turn the if into a ? b : c", False),
    ],
)
def test_questions(prompt, question):
    assert is_question(prompt) == question


async def test_a_small_file_is_rewritten_in_its_own_form(ask, model, project):
    (project / "calc.py").write_bytes(CALC.replace("\n", "\r\n").encode())
    model.reply(block(FIXED))
    assert await ask("fix add", "calc.py") == {"calc.py": FIXED.replace("\n", "\r\n")}
    assert "tools" not in model.requests[0]


async def test_a_selection_keeps_its_indentation(ask, model):
    model.reply(block("return a + b\n"))
    assert await ask("fix it", "calc.py", line=4, lines=range(4, 5)) == {"calc.py": FIXED}


async def test_in_a_large_file_the_function_at_the_cursor_is_rewritten(ask, model, project):
    filler = "".join(f"\n\ndef f{n}():\n    return {n}\n" for n in range(500))
    (project / "calc.py").write_text(CALC + filler)
    model.reply(block("def add(a, b):\n    return a + b\n"))
    assert await ask("fix it", "calc.py", line=4) == {"calc.py": FIXED + filler}
    assert "f7" not in model.sent()


@pytest.mark.parametrize(
    "reply",
    [
        block("return a + b\n"),
        block(FIXED.replace("def root(a):\n    return math.sqrt(a)", "# ... rest of the code unchanged")),
        block(FIXED.replace("(a):", "(a:")),
        block(""),
        block(CALC.replace("def add", "def plus") + "print(add(1, 2))\n"),
        "```python\n" + FIXED[:40],
        "I have fixed it.",
    ],
)
async def test_a_fragment_is_refused(ask, model, reply):
    model.script = lambda request: [reply]
    assert await ask("fix add", "calc.py") == {}
    assert "refused" in ask.told[0] and "no changes proposed" in ask.told[1]


async def test_create_change_and_question_are_one_conversation(ask, model):
    model.reply("```js\ncount(100);\n```")
    model.reply("```js\ncount(15);\n```")
    model.reply("It counts:\n```js\ncount(0);\n```")
    await ask("create fizzbuzz.js")
    await ask("make it stop at 15")
    assert await ask("what does this file do?") == {"fizzbuzz.js": "count(15);\n"}
    assert "count(100)" in model.sent(1) and "count(15)" in model.sent(2)


async def test_an_unchanged_copy_gets_a_second_try_after_a_plan(ask, model):
    model.reply(block(CALC))
    model.reply("The minus must be a plus.")
    model.reply("```python\n" + FIXED.replace("\n\n\n", "\n\n"))
    assert await ask("fix add", "calc.py") == {"calc.py": FIXED}
    assert "must be a plus" in model.sent()


@pytest.mark.parametrize("between", ["```\n```python\n", "\n"])
async def test_each_block_goes_to_the_file_that_it_names(ask, model, project, between):
    (project / "main.py").write_text("print(1)\n")
    model.reply(f"main.py:\n```python\nprint(2)\n{between}# calc.py\n{FIXED}```")
    assert await ask("fix calc.py and main.py") == {"calc.py": FIXED, "main.py": "print(2)\n"}


async def test_a_copy_of_another_file_is_refused(ask, model):
    model.reply(block(FIXED))
    model.reply(block("x = 1\n"))
    assert await ask("create new.py", "calc.py") == {"new.py": "x = 1\n"}
    assert "import math" not in model.sent()


async def test_a_key_in_the_code_is_not_sent(ask, model, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-abcdefghijklmnop")
    (project / "calc.py").write_text(f"key = '{key}'\n")
    await ask(f"what is {key}?", "calc.py")
    assert "key = " in model.sent() and key not in model.sent()
