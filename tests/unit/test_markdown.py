import pytest
from draftline.agent.markdown import fenced, inert


@pytest.mark.parametrize("text", ["**bold** and `List<int>`", "```html\n<b>x</b>\n```", "a < b"])
def test_plain_markdown_is_kept(text):
    assert inert(text) == text


@pytest.mark.parametrize(
    "text", ["<script>x</script>", "a <img src=x> b", "![a](http://a.test)", "```\nopen"]
)
def test_what_a_preview_would_act_on_is_fenced(text):
    assert inert(text) == fenced(text)


def test_a_fence_is_longer_than_any_in_the_text():
    assert fenced("````\nx\n") == "`````\n````\nx\n`````"
