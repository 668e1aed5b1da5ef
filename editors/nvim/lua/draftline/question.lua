---Approvals and offers. They wait in the chat: a dialog would take the user's typing for an answer.
local blocks = require("draftline.blocks")
local client = require("draftline.client")
local describe = require("draftline.describe")
local panel = require("draftline.panel")
local say = require("draftline.say")
local state = require("draftline.state")
local transcript = require("draftline.transcript")

local M = {}

local open = {} ---@type draftline.Block[] oldest first
local offered ---@type draftline.Block?

local function proposal_rows()
  local rows = {}
  for _, file in ipairs(state.files) do
    for _, hunk in ipairs(file.hunks) do
      local title = ("%s:%d %s"):format(file.name, hunk.start + 1, describe.remark(hunk) or "")
      vim.list_extend(rows, blocks.quoted({ title }, "DraftlineMuted"))
      for _, side in ipairs({ { "-", hunk.old, "DraftlineDelete" }, { "+", hunk.new, "DraftlineAdd" } }) do
        for _, line in ipairs(side[2]) do
          table.insert(rows, { { "│ ", "DraftlineMuted" }, { side[1] .. line }, background = side[3] })
        end
      end
    end
  end
  return rows
end

local function render(block)
  if not block.choose then
    local subject = block.detail ~= "" and block.detail or block.title
    return blocks.marked("→", ("%s: %s"):format(block.choice or "Not answered", subject), "DraftlineMuted")
  end
  local rows =
    vim.list_extend(vim.list_slice(block.diff or {}), blocks.marked("?", block.title, "DraftlineWarning"))
  if block.detail ~= "" then
    vim.list_extend(rows, blocks.quoted(vim.split(block.detail, "\n")))
  end
  for _, choice in ipairs(block.choices) do
    table.insert(rows, {
      { "  ▸ " .. choice, "DraftlineAction" },
      action = function()
        return block.choose and block.choose(choice)
      end,
    })
  end
  return vim.list_extend(rows, { { { "  <CR> on a choice, or :Draftline answer", "DraftlineMuted" } } })
end

---@param on_choice fun(choice?: string)
local function pose(block, on_choice)
  block.render = render
  function block.choose(choice)
    block.choose, block.choice, block.tight = nil, choice, true
    transcript.touch(block)
    panel.follow()
    on_choice(choice)
  end
  return transcript.add(block)
end

---Runs in the request's coroutine, and returns once the user has chosen.
---@return string?
function M.ask(params)
  local thread = coroutine.running()
  params.detail, params.diff = params.detail or "", params.showDiff and proposal_rows() or nil
  local block = pose(params, function(choice)
    assert(coroutine.resume(thread, choice))
  end)
  table.insert(open, block)
  state.waiting = true
  state.changed()
  panel.open()
  transcript.flush()
  panel.follow()
  local choice = coroutine.yield()
  open = vim.tbl_filter(function(other)
    return other ~= block
  end, open)
  state.waiting = #open > 0
  state.changed()
  return choice
end

function M.withdraw()
  while open[1] do
    open[1].choose(nil)
  end
end

---Show a follow-up in place of the last one, or with nil withdraw that.
function M.offer(event)
  if offered and offered.choose then
    offered.choose(nil)
  end
  offered = event
    and pose({ title = event.text, detail = "", choices = { event.title } }, function(choice)
      return choice and client.command(event.command:match("%.(.*)"), (event.arguments or {})[1])
    end)
  if event and not panel.is_open() then
    say.aside(("(:Draftline answer %s) %s"):format(event.title, event.text), "info")
  end
end

local function current()
  return open[1] or offered and offered.choose and offered or nil
end

---@return string[]
function M.choices()
  return current() and current().choices or {}
end

---@param typed? string A choice; without one, the user picks.
function M.answer(typed)
  local block = current()
  if not block then
    return say.info("Nothing is waiting for an answer.")
  end
  local function choose(choice)
    return choice and block.choose and block.choose(choice)
  end
  if not typed then
    -- Pickers cut a long title short, so the chat must be there to show it whole.
    panel.open()
    panel.follow()
    vim.cmd.redraw()
    local prompt = vim.trim(block.title .. " " .. block.detail:gsub("%s+", " "))
    return vim.ui.select(block.choices, { prompt = prompt, kind = "draftline.question" }, choose)
  end
  local choice = vim.iter(block.choices):find(function(name)
    return name:lower() == typed:lower()
  end)
  if not choice then
    return say.error("Answer with one of: " .. table.concat(block.choices, ", "))
  end
  choose(choice)
end

return M
