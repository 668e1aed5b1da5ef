"""The examples in docs/tools.md, through the real server."""

import json
import re
from pathlib import Path

import pytest
from draftline.folders import config_folder
from draftline.tools.extra.toolbox import TAKEN
from lsp_client import Editor
from scripted import call
from tool_context import put

PAGE = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")
SHOP = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]


def offered(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def test_the_shop_prices_three_notebooks_and_two_pens(project, model):
    put(config_folder(), {"tools/shop.py": SHOP})

    def carry_on(request):
        match model.results():
            case [notebook, pen]:
                return [call("calculate", expression=f"3 * {notebook} + 2 * {pen}")]
            case [*_, total]:
                return [f"${total}"]

    model.reply(call("get_price", item="notebook"), call("get_price", item="pen"))
    model.script = carry_on
    with Editor(project, plugin=True) as editor:
        editor.answer = lambda question: "Allow"
        editor.ask("What do 3 notebooks and 2 pens cost?")
        assert "".join(event["text"] for event in editor.events("text")) == "$16.0"
        asked = [json.loads(question["detail"]) for question in editor.all("draftline/question")]
        assert asked == [{"item": "notebook"}, {"item": "pen"}, {"expression": "3 * 4.5 + 2 * 1.25"}]
        # No tool of the user's may take a default tool's name, and the page names each default tool.
        default = offered(model.requests[0]) - {"get_price", "calculate"}
        assert all(TAKEN.fullmatch(name) and f"`{name}(" in PAGE for name in default)

        model.reply("It is a shop.")
        editor.ask("Explain.", readOnly=True)
        assert offered(model.requests[-1]) == {"read_file", "list_files", "search", "lookup"}


@pytest.mark.parametrize("expression", ["len('a')", "9 ** 9", "'a' * 2", "x"])
def test_the_calculator_does_only_arithmetic(expression):
    shop = {}
    exec(SHOP, shop)
    with pytest.raises(ValueError, match="only numbers"):
        shop["calculate"](expression)
