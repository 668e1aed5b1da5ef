import pytest
from draftline.models.protocol import Request
from unit.models.endpoint import CHAT, HELLO, answer, chunks, shown

CALL = '{"name": "edit_file", "arguments": {"path": "7", "line": 7}}'
XML = (
    "<function=edit_file>\n<parameter=path>\n7\n</parameter>\n<parameter=line>\n7\n</parameter>\n</function>"
)


@pytest.fixture(params=[1, 5, 1000], ids="by {}".format)
def prints(request, endpoint):
    def prints(text, limit=False):
        pieces = (text[start : start + request.param] for start in range(0, len(text), request.param))
        endpoint.reply([*(CHAT.delta(content=piece) for piece in pieces), *CHAT.end(limit)])

    return prints


@pytest.mark.parametrize(
    ("text", "prose", "count"),
    [
        (CALL, "", 1),
        (CALL.replace("arguments", "parameters"), "", 1),
        (f"\n```json\n{CALL}\n```", "", 1),
        (f"[{CALL}, {CALL}]", "", 2),
        (f"{CALL}\n{CALL}", "", 2),
        (f"Editing.<tool_call>\n{CALL}\n</tool_call>\n<tool_call>{CALL}</tool_call>", "Editing.", 2),
        (f"<tool_call>[{CALL}]</tool_call> Done.", "Done.", 1),
        (f"<tool_call>{CALL}", "", 1),
        (XML, "", 1),
        (f"<tool_call>\n{XML}\n</tool_call>", "", 1),
        (f"<think>Maybe <tool_call>?</think>\n{CALL}", "", 1),
    ],
)
async def test_a_printed_call_is_recovered_and_not_shown(connect, prints, text, prose, count):
    prints(text)
    streamed = await chunks(connect())
    message = streamed[-1].message
    assert [(c.name, c.arguments) for c in message.calls] == [("edit_file", {"path": "7", "line": 7})] * count
    assert shown(streamed) == message.text == prose


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "my-package", "version": "1"}',
        CALL.replace("edit_file", "launch"),
        f"A call looks like {CALL}",
        f"{CALL} is what a call looks like.",
        f"Qwen prints `<tool_call>{CALL}</tool_call>`.",
        f"Like so:\n```\n<tool_call>{CALL}</tool_call>\n```",
        "Use <tool_call> tags, if a < b or a <",
        "```python\nx = 1\n```",
    ],
)
async def test_text_that_is_no_call_stays_as_it_is(connect, prints, text):
    prints(text)
    streamed = await chunks(connect())
    assert (shown(streamed), streamed[-1].message.calls) == (text, ())


@pytest.mark.parametrize("text", [f"<tool_call>{CALL[:-9]}", XML[:-30]])
async def test_a_printed_call_that_is_cut_off_is_not_run(connect, prints, text):
    prints(text, limit=True)
    (call,) = (await answer(connect())).message.calls
    assert call.arguments == {} and "cut off" in call.fault


async def test_a_closing_tag_inside_an_argument_does_not_end_the_call(connect, prints):
    prints('<tool_call>{"name": "edit_file", "arguments": {"path": "a</tool_call>\nb"}}</tool_call>')
    assert (await answer(connect())).message.calls[0].arguments == {"path": "a</tool_call>\nb"}


async def test_printed_thinking_is_reasoning(connect, prints):
    prints("<think>a < b</think>Yes")
    message = (await answer(connect())).message
    assert (message.reasoning, message.text) == ("a < b", "Yes")


async def test_nothing_is_recovered_from_a_hosted_model_or_without_tools(connect, prints):
    prints(CALL)
    assert (await answer(connect("deepseek"))).message.text == CALL
    assert (await answer(connect(), Request("", HELLO.messages))).message.text == CALL
