"""Makes docs/images/vscode.png. From tests/: python -m editors.vscode.screenshot [--light] [FILE]

VS Code, the server and the check are real. The model's replies are scripted.
"""

import argparse
import tempfile
from pathlib import Path

from playwright.sync_api import expect
from scripted import ScriptedModel, call, edit, write

from .code_server import EXTENSION, code_server

CART = '''"""What a cart costs."""

from dataclasses import dataclass


@dataclass
class Item:
    price: float
    quantity: int = 1


def total(items, discount=0):
    subtotal = sum(item.price for item in items)
    shipping = 0 if subtotal >= 50 else 5
    return subtotal + shipping - discount
'''
TEST = """from cart import Item, total


def test_quantity_counts():
    assert total([Item(20, quantity=3)]) == 60


def test_total_is_never_negative():
    assert total([Item(1)], discount=10) == 0
"""
ANSWER = """`total` ignored **quantity** (cart.py:13), and a large discount made it negative. Now:

```python
total([Item(20, quantity=3)])  # 60
```

Both cases are tested in `tests/test_cart.py`."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default=EXTENSION.parents[1] / "docs/images/vscode.png")
    parser.add_argument("--light", action="store_true")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        code_server(Path(folder), model, scale=1.5) as vscode,
    ):
        vscode.configure({"draftline.check": "python -m pytest -q"})
        (shop := Path(folder).resolve() / "shop").mkdir()
        (shop / "cart.py").write_text(CART)
        window = vscode.open(shop)
        window.page.emulate_media(color_scheme="light" if options.light else "dark")
        widen_sidebar(window.page, 470)
        window.open("cart.py")
        window.keys.press("Control+'")
        model.reply({"reasoning_content": "The sum leaves out the quantity."}, call("lookup", symbol="total"))
        model.reply(
            edit("cart.py", "item.price for", "item.price * item.quantity for"),
            edit(
                "cart.py",
                "return subtotal + shipping - discount",
                "return max(0, subtotal + shipping - discount)",
            ),
            write("tests/test_cart.py", TEST),
        )
        model.reply(ANSWER)
        window.ask("Three notebooks cost the same as one. Fix the total and add tests.")
        expect(window.proposal).to_contain_text("passed")
        expect(window.boxes).to_have_count(2)
        window.page.mouse.move(900, 760)
        window.page.screenshot(path=options.file)


def widen_sidebar(page, right):
    sidebar = page.locator(".part.sidebar").bounding_box()
    page.mouse.move(sidebar["x"] + sidebar["width"], 400)
    page.mouse.down()
    page.mouse.move(right, 400)
    page.mouse.up()


if __name__ == "__main__":
    main()
