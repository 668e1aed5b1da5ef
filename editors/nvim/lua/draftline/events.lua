---Turns the server's events into blocks of the chat.
local blocks = require("draftline.blocks")
local config = require("draftline.config")
local panel = require("draftline.panel")
local question = require("draftline.question")
local say = require("draftline.say")
local state = require("draftline.state")
local transcript = require("draftline.transcript")

local M = {}

local MAX_OUTPUT_BYTES = 16 * 1024

local streaming = {} ---@type draftline.Block[] text and reasoning since the last event of another type
local tools = {} ---@type table<string, draftline.Block> calls still running
local preparing ---@type draftline.Block?

local function notice(text, level)
  transcript.add({ render = blocks.notice, text = text, level = level })
  if not (panel.is_open() or state.replaying) then
    say.aside(text, level)
  end
end

local function stop_reading(id)
  if state.reading and state.reading == (id or state.reading) then
    state.reading = nil
    state.changed()
  end
end

local function end_tool(id, text, failed)
  local block = tools[id]
  if block then
    block.text, block.failed, block.ended, tools[id] = text, failed, true, nil
    transcript.touch(block)
  end
  stop_reading(id)
end

local on = {}

function on.reset()
  question.withdraw()
  question.offer(nil)
  stop_reading()
  tools, state.last_prompt, state.replaying = {}, nil, true
  transcript.clear()
end

function on.asked(event)
  state.last_prompt = event.prompt
  question.offer(nil)
  transcript.add({ render = blocks.asked, text = event.prompt })
  if config.get().open_chat and not state.replaying then
    panel.open()
  end
  panel.follow()
end

function on.text(event)
  local block = streaming[#streaming]
  if not (block and block.type == event.type) then
    block = { render = blocks[event.type], type = event.type, text = "", tight = event.type == "reasoning" }
    table.insert(streaming, transcript.add(block))
  end
  block.text = block.text .. event.text
  transcript.touch(block)
end

on.reasoning = on.text

function on.retry(event)
  for _, block in ipairs(streaming) do
    block.render, block.text = blocks.text, ""
    transcript.touch(block)
  end
  notice(event.text, "warning")
end

function on.tool(event)
  tools[event.id] = transcript.add({
    render = blocks.tool,
    tight = true,
    name = event.name,
    summary = event.summary,
    output = "",
    text = "",
  })
end

function on.output(event)
  local block = tools[event.id]
  if block then
    block.output = (block.output .. event.text):sub(-MAX_OUTPUT_BYTES):gsub("^[\128-\191]+", "")
    transcript.touch(block)
  end
end

function on.input(event)
  state.reading = event.id
  state.changed()
  say.aside("The command reads your input: :Draftline input, eof", "info")
end

function on.result(event)
  end_tool(event.id, event.text, event.failed)
end

function on.preparing(event)
  preparing = preparing or transcript.add({ render = blocks.preparing })
  preparing.text, preparing.fraction = event.text, event.fraction
  transcript.touch(preparing)
end

function on.notice(event)
  notice(event.text, event.level)
end

on.offer = question.offer

function on.ended(event)
  question.withdraw()
  for id in pairs(tools) do
    end_tool(id, "", true)
  end
  if event.outcome == "failed" then
    notice(event.text or "The turn failed.", "error")
  elseif (event.text or "") ~= "" or event.outcome == "stopped" then
    notice((event.text or "") ~= "" and event.text or "Stopped.", "info")
  end
  transcript.flush()
end

function M.receive(event)
  if on[event.type] then
    on[event.type](event)
  end
  if event.type ~= "text" and event.type ~= "reasoning" then
    streaming = {}
  end
  if event.type ~= "preparing" then
    preparing = nil
  end
end

return M
