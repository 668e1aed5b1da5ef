"""The fault matrix: every test runs in all three wire formats."""

import asyncio
import socket
import time
from contextlib import aclosing
from dataclasses import replace
from email.utils import formatdate

import pytest
from draftline.errors import DraftlineError
from draftline.models.protocol import ContextOverflow, Retrying, TextDelta, ToolCall, UserMessage
from unit.models.endpoint import (
    DROP,
    HANG,
    HELLO,
    KEY,
    PING,
    Answer,
    Endpoint,
    answer,
    chunks,
    refusal,
    shown,
)

PASSING = {
    "429": lambda wire: refusal(429, "Slow down"),
    "500": lambda wire: refusal(500, "Oops"),
    "529": lambda wire: refusal(529, "Overloaded"),
    "gateway page": lambda wire: Answer(502, "<html>Bad gateway</html>"),
    "dropped before the headers": lambda wire: DROP,
    "dropped in the text": lambda wire: [*wire.start(), *wire.text("Half"), DROP],
    "dropped in a call": lambda wire: [*wire.start(), *wire.call(0, '{"path": "a', closed=False), DROP],
    "ended with no finish reason": lambda wire: [*wire.start(), *wire.text("Half")],
    "empty stream": lambda wire: [],
    "error under 200": lambda wire: [*wire.start(), *wire.text("Half"), *wire.error("Busy")],
    "JSON error under 200": lambda wire: refusal(200, "Busy", code=503),
    "broken event": lambda wire: [*wire.start(), '{"cho'],
    "misshapen event": lambda wire: [{"type": 3, "choices": [7]}],
    "silent before the headers": lambda wire: HANG,
    "silent in the text": lambda wire: [*wire.start(), *wire.text("Half"), HANG],
    "only keep-alives": lambda wire: [*wire.start(), PING],
}


async def failure(model, kind=DraftlineError):
    with pytest.raises(kind) as caught:
        await chunks(model)
    assert "\n" not in str(caught.value)
    return caught.value


async def test_a_reply_streams_text_then_calls_then_usage(wire, endpoint, connect):
    calls = [*wire.call(0, '{"path": "é.py"}'), *wire.call(1, "", "call_2")]
    endpoint.reply([*wire.start(), *wire.text("On it."), *calls, *wire.end()])
    *streamed, reply = await chunks(connect(wire.preset))
    expected = (ToolCall("call_1", "edit_file", {"path": "é.py"}), ToolCall("call_2", "edit_file", {}))
    assert streamed == [TextDelta("On it."), *expected]
    assert (reply.message.text, reply.message.calls, reply.cut) == ("On it.", expected, False)
    assert (reply.usage.input, reply.usage.cached, reply.usage.output) == (1000, 600, 50)


async def test_a_call_is_yielded_while_the_model_still_talks(wire, endpoint, connect):
    endpoint.reply([*wire.start(), *wire.call(0, '{"path": "a"}'), HANG])
    async with aclosing(connect(wire.preset).stream(HELLO)) as stream:
        assert await anext(stream) == ToolCall("call_1", "edit_file", {"path": "a"})


@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_retried_visibly(wire, endpoint, connect, fault):
    endpoint.reply(PASSING[fault](wire), wire.says("Whole"))
    stalls = fault.startswith(("silent", "only"))
    streamed = await chunks(connect(wire.preset, stall_timeout=0.5 if stalls else 60))
    (retry,) = [i for i, chunk in enumerate(streamed) if isinstance(chunk, Retrying)]
    assert shown(streamed[retry:]) == streamed[-1].message.text == "Whole"
    assert not any(isinstance(chunk, ToolCall) for chunk in streamed)
    assert endpoint.requests[0].raw == endpoint.requests[1].raw


async def test_retries_end(wire, endpoint, connect):
    endpoint.reply(refusal(503, "Down"))
    assert "Ask again later" in str(await failure(connect(wire.preset)))
    assert len(endpoint.requests) == 6


async def test_a_second_stall_ends_the_turn(wire, endpoint, connect):
    endpoint.reply([*wire.start(), PING])
    assert "stall_timeout" in str(await failure(connect(wire.preset, stall_timeout=0.1)))


async def test_retry_after_is_waited_out(wire, endpoint, connect):
    endpoint.reply(refusal(429, "Slow down", {"Retry-After": "0.2"}), wire.says("Hi"))
    stream = connect(wire.preset).stream(HELLO)
    assert await anext(stream) == Retrying("HTTP 429: Slow down; trying again in 0.2 s")
    began = time.monotonic()
    assert shown([chunk async for chunk in stream]) == "Hi"
    assert time.monotonic() - began >= 0.19


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_long_retry_after_is_left_to_the_user(wire, endpoint, connect, as_date):
    after = formatdate(time.time() + 3590, usegmt=True) if as_date else "3590"
    endpoint.reply(refusal(429, "Daily limit", {"Retry-After": after}))
    assert "Ask again in 35" in str(await failure(connect(wire.preset)))
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (refusal(429, "You exceeded your quota", code="insufficient_quota"), "Add credit"),
        (refusal(402, "Pay up"), "Add credit"),
        (refusal(400, "Your credit balance is too low"), "Add credit"),
        (refusal(401, f"Incorrect API key provided: {KEY}"), "_API_KEY in"),
        (Answer(400, [{"error": {"message": "API key not valid."}}]), "(HTTP 400: API key not valid). Check"),
        (refusal(404, "The model does not exist", code="model_not_found"), "Set DRAFTLINE_MODEL"),
        (refusal(403, "No access to model", code="model_not_found"), "Set DRAFTLINE_MODEL"),
        (refusal(404, "model: claude-9", type="not_found_error"), "Set DRAFTLINE_MODEL"),
        (refusal(400, "Model Not Exist"), "Set DRAFTLINE_MODEL"),
        (refusal(400, "tiny does not support tools"), "DRAFTLINE_MODE=rewrite"),
        (Answer(200, "<html>Sign in</html>"), "Check DRAFTLINE_BASE_URL"),
        (Answer(200, {"status": "ok"}), "Check DRAFTLINE_BASE_URL"),
    ],
)
async def test_a_lasting_fault_gets_one_request_and_one_remedy(wire, endpoint, connect, reply, advice):
    endpoint.reply(reply)
    message = str(await failure(connect(wire.preset)))
    assert advice in message
    assert KEY not in message
    assert len(endpoint.requests) == 1


async def test_a_dead_endpoint_is_named_at_once(wire, connect):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(DraftlineError, match=rf"Cannot connect to {url} \(Connection refused\). Check"):
            await anext(connect(wire.preset, url=url).stream(HELLO))


async def test_a_redirect_is_not_followed(wire, endpoint, connect):
    async with Endpoint() as elsewhere:
        endpoint.reply(Answer(307, "", {"Location": elsewhere.url}))
        assert f"redirects to {elsewhere.url}" in str(await failure(connect(wire.preset)))
        assert elsewhere.connections == 0


@pytest.mark.parametrize(
    ("words", "window"),
    [
        ("context_length_exceeded", None),
        ("Your input exceeds the context window of this model", None),
        ("This model's maximum context length is 65536 tokens. You requested 70000", 65536),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200000),
        ("The input token count (9) exceeds the maximum number of tokens allowed (1048576)", 1048576),
        ("request (9000 tokens) exceeds the available context size (8192 tokens)", 8192),
        ("Tokens to keep from the initial prompt is greater than the context length", None),
    ],
)
async def test_overflow_is_recognised(wire, endpoint, connect, words, window):
    endpoint.reply(refusal(400, words), [*wire.start(), *wire.error(words)])
    model = connect(wire.preset)
    assert [(await failure(model, ContextOverflow)).window for _ in range(2)] == [window, window]
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize("arguments", ['{"path": "a.p', ""])
async def test_a_call_cut_by_the_length_limit_has_no_arguments(wire, endpoint, connect, arguments):
    endpoint.reply([*wire.start(), *wire.call(0, arguments), *wire.end(limit=True)])
    reply = await answer(connect(wire.preset))
    (call,) = reply.message.calls
    assert (reply.cut, call.arguments) == (True, {})
    assert "cut off" in call.fault


async def test_a_drop_after_a_call_keeps_it_and_is_not_retried(wire, endpoint, connect):
    calls = [*wire.call(0, '{"path": "a"}'), *wire.call(1, '{"path": "b', "call_2", closed=False)]
    endpoint.reply([*wire.start(), *calls, DROP])
    *streamed, reply = await chunks(connect(wire.preset))
    assert [(call.arguments, bool(call.fault)) for call in streamed] == [({"path": "a"}, False), ({}, True)]
    assert (reply.message.calls, reply.cut, len(endpoint.requests)) == (tuple(streamed), True, 1)


@pytest.mark.parametrize("arguments", ['{"path": a}', "[1, 2]", '{"line": NaN}', '{"path": "\\ud83d"}'])
async def test_arguments_that_would_spoil_the_history_are_a_fault(wire, endpoint, connect, arguments):
    endpoint.reply([*wire.start(), *wire.call(0, arguments), *wire.end()])
    (call,) = (await answer(connect(wire.preset))).message.calls
    assert call.arguments == {}
    assert "Send the call again" in call.fault


async def test_a_finished_reply_does_not_wait_for_the_connection_to_end(wire, endpoint, connect):
    endpoint.reply([*wire.says("Hi"), HANG])
    assert not (await answer(connect(wire.preset, stall_timeout=0.3))).cut
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("state", ["waiting", "streaming"])
async def test_cancelling_closes_the_connection_and_the_model_goes_on(wire, endpoint, connect, state):
    endpoint.reply(HANG if state == "waiting" else [*wire.start(), *wire.text("Half"), HANG], wire.says("Hi"))
    model = connect(wire.preset)
    stream = model.stream(HELLO)
    if state == "streaming":
        await anext(stream)
    task = asyncio.ensure_future(anext(stream))
    await endpoint.arrived.wait()
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait_for(endpoint.hung_up.wait(), 10)
    assert (await answer(model)).message.text == "Hi"


async def test_closing_the_stream_closes_the_connection(wire, endpoint, connect):
    endpoint.reply([*wire.start(), *wire.text("Half"), HANG])
    async with aclosing(connect(wire.preset).stream(HELLO)) as stream:
        await anext(stream)
    await asyncio.wait_for(endpoint.hung_up.wait(), 10)


async def test_the_connection_is_reused_and_a_stale_one_replaced_quietly(wire, endpoint, connect):
    endpoint.reply(wire.says("One"), wire.says("Two"), DROP, wire.says("Three"))
    model = connect(wire.preset)
    await chunks(model), await chunks(model)
    assert endpoint.connections == 1
    assert (await chunks(model))[:-1] == [TextDelta("Three")]


async def test_lone_surrogates_go_neither_out_nor_in(wire, endpoint, connect):
    endpoint.reply([*wire.start(), *wire.text("a\ud83d"), *wire.end()])
    streamed = await chunks(connect(wire.preset), replace(HELLO, messages=(UserMessage("caf\udce9"),)))
    assert b"caf?" in endpoint.requests[0].raw
    assert shown(streamed) == streamed[-1].message.text == "a\ufffd"
