"""Each provider's own rules, enforced by the endpoint as that provider enforces them."""

import hashlib
import json
from dataclasses import replace

import pytest
from draftline.models.protocol import (
    AssistantMessage,
    Image,
    ReasoningDelta,
    Retrying,
    ToolCall,
    ToolResult,
    UserMessage,
)
from pydantic import TypeAdapter
from unit.models.endpoint import ANTHROPIC, CHAT, EDIT, HELLO, KEY, RESPONSES, answer, chunks, refusal

ARGUMENTS = '{"path": "a.py"}'
PICTURE = UserMessage("Look", (Image("image/png", "aGk="),))
# What another provider's model left in the conversation.
FOREIGN = replace(
    HELLO,
    messages=(
        PICTURE,
        AssistantMessage(
            " ",
            (ToolCall("functions.edit:0", "edit.file", {}), ToolCall("functions.edit:1", "edit_file", {})),
            "Foreign thought",
            "other/model",
            {"reasoning_field": "reasoning", "items": [{"type": "reasoning"}], "extra_content": [{"a": 1}]},
        ),
        ToolResult("functions.edit:0", "No such tool"),
        ToolResult("functions.edit:1", "Done"),
        UserMessage("Stop"),
        AssistantMessage(""),
        UserMessage("Go on"),
    ),
)


def after(request, reply):
    results = (ToolResult(call.id, "Done") for call in reply.message.calls)
    stored = replace(reply.message, replay=json.loads(json.dumps(reply.message.replay)))
    return replace(request, messages=(*request.messages, stored, *results))


async def two_steps(model):
    first = await answer(model)
    assert [type(chunk) for chunk in await chunks(model, after(HELLO, first))].count(Retrying) == 0
    return first


def calling(wire, *before):
    return [*wire.start(), *before, *wire.call(0, ARGUMENTS), *wire.end()]


def assistants(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


async def test_no_optional_parameter_is_sent(wire, endpoint, connect):
    endpoint.reply(wire.says("Hi"))
    await answer(connect(wire.preset), replace(HELLO, repeatable=True))
    own = {
        CHAT: {"messages", "stream_options"},
        RESPONSES: {"input", "instructions", "store", "include"},
        ANTHROPIC: {"messages", "system", "max_tokens", "cache_control"},
    }
    assert set(endpoint.body) == {"model", "stream", "tools"} | own[wire]
    paths = {CHAT: "/v1/chat/completions", RESPONSES: "/v1/responses", ANTHROPIC: "/v1/messages"}
    assert endpoint.requests[0].path == paths[wire]


async def test_a_request_starts_with_the_bytes_of_the_one_before(wire, endpoint, connect):
    endpoint.reply(calling(wire, *wire.text("Editing")))
    model, request = connect(wire.preset), HELLO
    for _ in range(3):
        request = after(request, await answer(model, request))
    one, two, three = (received.raw for received in endpoint.requests)
    assert two.startswith(one[:-2]) and three.startswith(two[:-2])
    assert len({m.call_id for m in request.messages if isinstance(m, ToolResult)}) == 3


async def test_a_foreign_conversation_is_valid_by_the_providers_own_types(wire, endpoint, connect):
    if wire is ANTHROPIC:
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params
    elif wire is RESPONSES:
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as Params
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Params

    def exhaust(value):  # pydantic checks an Iterable only as it is read
        if not isinstance(value, str | int | float | None):
            for item in value.values() if isinstance(value, dict) else value:
                exhaust(item)

    endpoint.reply(wire.says("Hi"))
    await answer(connect(wire.preset, reasoning_effort="high"), FOREIGN)
    adapter = TypeAdapter(Params)
    checked = adapter.validate_python(endpoint.body)
    assert set(checked) == set(endpoint.body)
    exhaust(checked)
    raw = endpoint.requests[0].raw
    assert b"aGk=" in raw and b'"high"' in raw and b"Foreign thought" not in raw
    assert wire is CHAT or not (b"functions.edit" in raw or b"edit.file" in raw)


async def test_a_model_that_takes_no_images_is_told_of_them(wire, endpoint, connect):
    endpoint.rule = lambda body: "aGk=" in str(body) and "unknown variant `image_url`, expected `text`"
    endpoint.reply(wire.says("Hi"))
    streamed = await chunks(connect(wire.preset), replace(HELLO, messages=(PICTURE,)))
    assert "without images" in streamed[0].reason
    assert "which you cannot see" in str(endpoint.body)


async def test_the_cost_comes_from_the_price_list(wire, endpoint, connect):
    from genai_prices import Usage, calc_price

    endpoint.reply(wire.says("Hi"))
    model = connect(wire.preset)
    usage = Usage(input_tokens=1000, cache_read_tokens=600, output_tokens=50)
    listed = calc_price(usage, model.wire.model, provider_id=wire.preset).total_price
    assert (await answer(model)).usage.cost == float(listed) > 0
    assert (await answer(connect(wire.preset, "unheard-of"))).usage.cost is None


async def test_cost_is_unknown_at_a_custom_endpoint_unless_it_says(endpoint, connect):
    endpoint.reply(CHAT.says("Hi"), [CHAT.delta("stop"), {"usage": {"prompt_tokens": 9, "cost": 0.25}}])
    model = connect(model="gpt-6.2-sol")
    assert [(await answer(model)).usage.cost for _ in range(2)] == [None, 0.25]


async def test_openai_stores_nothing_and_gets_its_reasoning_back(endpoint, connect):
    endpoint.reply(calling(RESPONSES, *RESPONSES.thought("Hm"), *RESPONSES.text("Editing")))
    assert (await two_steps(connect("openai"))).message.reasoning == "Hm"
    _, thought, message, call, result = endpoint.body["input"]
    assert (endpoint.body["store"], endpoint.body["tools"][0]["strict"]) == (False, False)
    assert thought == {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    assert (message["phase"], call["id"], call["call_id"]) == ("commentary", "fc_0", result["call_id"])


@pytest.mark.parametrize(
    "first",
    [calling(RESPONSES, *RESPONSES.thought("Hm", None)), [*RESPONSES.thought("Hm"), *RESPONSES.end()]],
    ids=["not encrypted", "nothing follows"],
)
async def test_openai_gets_no_reasoning_that_it_would_refuse(endpoint, connect, first):
    endpoint.rule = lambda body: any("id" in item for item in body["input"]) and "Item not found"
    endpoint.reply(first)
    await two_steps(connect("openai"))


async def test_openai_reasoning_from_another_account_is_dropped(endpoint, connect):
    endpoint.rule = lambda body: "sealed" in str(body) and "invalid_encrypted_content"
    endpoint.reply(calling(RESPONSES, *RESPONSES.thought("Hm")))
    model = connect("openai")
    await answer(model, after(HELLO, await answer(model)))
    assert [item.get("type") for item in endpoint.body["input"]] == [
        None,
        "function_call",
        "function_call_output",
    ]


@pytest.mark.parametrize("preset", ["deepseek", ""])
async def test_deepseek_gets_reasoning_content_back_even_when_empty(endpoint, connect, preset):
    endpoint.rule = lambda body: (
        any("reasoning_content" not in message for message in assistants(body))
        and "The `reasoning_content` in the thinking mode must be passed back to the API."
    )
    endpoint.reply(calling(CHAT, CHAT.delta(reasoning_content="Hm")), calling(CHAT))
    model, request = connect(preset), HELLO
    for _ in range(3):
        request = after(request, await answer(model, request))
    assert [message["reasoning_content"] for message in assistants(endpoint.body)] == ["Hm", ""]
    assert len(endpoint.requests) == (3 if preset else 4)


async def test_deepseek_counts_cached_tokens_its_own_way(endpoint, connect):
    endpoint.reply([CHAT.delta("stop") | {"usage": {"prompt_tokens": 90, "prompt_cache_hit_tokens": 64}}])
    assert (await answer(connect("deepseek"))).usage.cached == 64


@pytest.mark.parametrize("own_delta", [False, True])
async def test_gemini_gets_its_thought_signature_back(endpoint, connect, own_delta):
    signed = {"extra_content": {"google": {"thought_signature": "sig"}}}
    call = {"id": "", "function": {"name": "edit_file", "arguments": ARGUMENTS}}
    pieces = [call, signed] if own_delta else [call | signed]
    endpoint.reply([*(CHAT.delta(tool_calls=[piece]) for piece in pieces), *CHAT.end()])
    await two_steps(connect("gemini"))
    (sent,) = assistants(endpoint.body)[0]["tool_calls"]
    assert sent["extra_content"] == signed["extra_content"]


async def test_gemini_takes_another_models_calls(endpoint, connect):
    endpoint.rule = lambda body: (
        "thought_signature" not in str(assistants(body)[0]["tool_calls"][0]) and "missing a thought_signature"
    )
    endpoint.reply(CHAT.says("Hi"))
    assert (await answer(connect("gemini"), FOREIGN)).message.text == "Hi"


async def test_openrouter_gets_reasoning_details_back_merged(endpoint, connect):
    text, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "index": 1, "data": "x"},
    )
    pieces = [text | {"text": "H"}, text | {"text": "m"}, text | {"signature": "sig"}, sealed]
    endpoint.reply(calling(CHAT, *(CHAT.delta(reasoning_details=[piece]) for piece in pieces)))
    await two_steps(connect("openrouter", "anthropic/claude-sonnet-5-6"))
    assert assistants(endpoint.body)[0]["reasoning_details"] == [
        text | {"text": "Hm", "signature": "sig"},
        sealed,
    ]
    assert endpoint.body["cache_control"] == {"type": "ephemeral"}


async def test_reasoning_goes_back_in_the_field_it_came_in_until_that_is_refused(endpoint, connect):
    endpoint.reply(calling(CHAT, CHAT.delta(reasoning="Hm")))
    model = connect()
    first = await two_steps(model)
    assert assistants(endpoint.body)[0]["reasoning"] == "Hm"
    endpoint.rule = lambda body: "reasoning" in assistants(body)[0] and "property 'reasoning' is unsupported"
    assert (await answer(model, after(HELLO, first))).message.calls


async def test_a_server_that_refuses_stream_options_is_not_sent_them(endpoint, connect):
    endpoint.rule = lambda body: "stream_options" in body and "Unknown field stream_options"
    endpoint.reply(CHAT.says("Hi"))
    assert (await answer(connect())).message.text == "Hi"


@pytest.fixture
def claude(endpoint):
    """Signs each thinking block with all that came before it, and checks those that come back."""

    def signature(body, turns):
        return hashlib.sha256(json.dumps([body["system"], body.get("tools"), turns]).encode()).hexdigest()

    def rule(body):
        turns = body["messages"]
        for number, turn in enumerate(turns):
            if turn["role"] != ("user", "assistant")[number % 2]:
                return "roles must alternate"
            for block in turn["content"]:
                if block["type"] == "text" and not block["text"].strip():
                    return "text content blocks must contain non-whitespace text"
                if block["type"] == "thinking" and block["signature"] != signature(body, turns[:number]):
                    return "Invalid `signature` in `thinking` block"
        endpoint.replies.clear()
        endpoint.reply(
            calling(ANTHROPIC, *ANTHROPIC.thought("Hm", signature(body, turns)), *ANTHROPIC.text("\n"))
        )
        return None

    endpoint.rule = rule
    return lambda: [turn["content"][0]["type"] == "thinking" for turn in assistants(endpoint.body)]


async def test_claude_caches_and_gets_its_thinking_back(endpoint, connect, claude):
    model = connect("anthropic")
    assert (await chunks(model))[0] == ReasoningDelta("Hm")
    await two_steps(model)
    assert claude() == [True]
    assert (
        endpoint.body["cache_control"] == endpoint.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    )
    headers = endpoint.requests[0].headers
    assert (headers["x-api-key"], headers["anthropic-version"]) == (KEY, "2023-06-01")


@pytest.mark.parametrize(
    "change",
    [
        lambda request: replace(request, system="Be long."),
        lambda request: replace(request, tools=(EDIT, replace(EDIT, name="other"))),
        lambda request: replace(request, messages=(UserMessage("A summary"), *request.messages[1:])),
    ],
    ids=["system", "tools", "compaction"],
)
async def test_claude_gets_no_thinking_whose_prefix_has_changed(endpoint, connect, claude, change):
    model = connect("anthropic")
    request = change(after(HELLO, await answer(model)))
    await answer(model, after(request, await answer(model, request)))
    assert (claude(), len(endpoint.requests)) == ([False, True], 3)


async def test_claude_takes_a_foreign_conversation_with_all_results_in_one_turn(endpoint, connect, claude):
    await answer(connect("anthropic"), FOREIGN)
    _, calls, results = (turn["content"] for turn in endpoint.body["messages"])
    assert [call["id"] for call in calls] == [result["tool_use_id"] for result in results[:2]]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Invalid `signature` in `thinking` block", ([False], 32000)),
        ("max_tokens: 32000 > 8192", ([True], 8192)),
    ],
)
async def test_claude_refusals_that_can_be_met_are(endpoint, connect, claude, words, expected):
    model = connect("anthropic")
    request = after(HELLO, await answer(model))
    endpoint.rule = lambda body: None
    endpoint.replies.appendleft(refusal(400, words))
    await answer(model, request)
    assert (claude(), endpoint.body["max_tokens"]) == expected


def piece(arguments, name=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


A, B, NAME = '{"path":"a"}', '{"path":"b"}', "edit_file"


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([piece(A[:4], NAME, id="1"), piece(A[4:]), piece(B, NAME, id="2")], id="no index"),
        pytest.param([piece(A, NAME, id="1", index=0), piece(B, NAME, id="2", index=0)], id="index repeated"),
        pytest.param([piece(A, NAME, index=0), piece(B, NAME, index=1)], id="no ids"),
        pytest.param([piece(A, NAME), piece(B, NAME)], id="neither"),
        pytest.param([piece(A, NAME, id="1", index=0), piece(B, NAME, id="1", index=1)], id="id repeated"),
        pytest.param([piece({"path": "a"}, NAME, id="1"), piece({"path": "b"}, NAME, id="2")], id="objects"),
        pytest.param(
            [piece(A[:4], NAME, index=0), piece(B, NAME, index=1), piece(A[4:], index=0)], id="interleaved"
        ),
        pytest.param(
            [
                piece(A[:4], NAME, id="1", index=0),
                piece(A[4:], id="2", index=0),
                piece(B, NAME, id="3", index=1),
            ],
            id="an id for each piece",
        ),
        pytest.param(
            [piece(A[:4], NAME, index=0), piece(A[4:], NAME, index=0), piece(B, NAME, index=1)],
            id="name repeated",
        ),
        pytest.param(
            [piece("{}", NAME, index=0), piece(A, index=0), piece(B, NAME, index=1)], id="placeholder"
        ),
    ],
)
async def test_calls_are_told_apart_however_they_are_numbered(endpoint, connect, pieces):
    endpoint.reply([{"choices": []}, *(CHAT.delta(tool_calls=[p]) for p in pieces), *CHAT.end()])
    calls = (await answer(connect())).message.calls
    assert [(call.name, call.arguments) for call in calls] == [(NAME, {"path": "a"}), (NAME, {"path": "b"})]
    assert len({call.id for call in calls} - {""}) == 2
