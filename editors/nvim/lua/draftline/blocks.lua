---How each kind of chat item looks. Only an answer is Markdown; the rest is plain text.
local transcript = require("draftline.transcript")

local M = {}

local LIVE_LINES, FAILED_LINES = 10, 3

local function split(text)
  return vim.split(text, "\r?\n", { trimempty = true })
end

---Rows of plain text behind a gutter, which also keeps Markdown from seeing a heading or a fence.
---@return draftline.Row[]
function M.quoted(lines, group, action)
  return vim.tbl_map(function(line)
    return { { "│ ", "DraftlineMuted" }, { line, group }, action = action }
  end, lines)
end

---Rows with `mark` before the first line of the text.
---@return draftline.Row[]
function M.marked(mark, text, group)
  local rows = M.quoted(split(text), group)
  if rows[1] then
    rows[1][1] = { mark .. " ", group }
  end
  return rows
end

local function toggler(block)
  return function()
    block.open = not block.open
    transcript.touch(block)
    transcript.flush()
  end
end

function M.asked(block)
  local rows = {}
  for index, line in ipairs(split(block.text)) do
    rows[index] = { { "▌ ", "DraftlineAction" }, { line }, background = "DraftlineAsked" }
  end
  return rows
end

function M.text(block)
  local lines, fence = split(block.text), nil
  for _, line in ipairs(lines) do
    local found = line:match("^ ? ? ?(```+)") or line:match("^ ? ? ?(~~~+)")
    if found and not fence then
      fence = found
    elseif found and vim.startswith(found, fence) and vim.trim(line) == found then
      fence = nil
    end
  end
  -- A code block left open would swallow the rest of the chat.
  return vim.list_extend(lines, { fence })
end

function M.reasoning(block)
  local title = ("%s Reasoning, %d words"):format(
    block.open and "▾" or "▸",
    select(2, block.text:gsub("%S+", ""))
  )
  local body = block.open and M.quoted(split(block.text), "DraftlineMuted", toggler(block)) or {}
  return vim.list_extend({ { { title, "DraftlineMuted" }, action = toggler(block) } }, body)
end

---Output as a terminal would leave it: no colour codes, and only the last state of a progress line.
local function output_lines(text)
  return vim.tbl_map(function(line)
    return (line:gsub("\27%[[%d;?]*%a", ""):gsub("\r+$", ""):gsub("^.*\r", ""))
  end, split(text))
end

function M.tool(block)
  local mark = not block.ended and { "● ", "DraftlineAction" }
    or block.failed and { "✗ ", "DraftlineError" }
    or { "✓ ", "DraftlineOk" }
  local summary = split(block.summary)
  local title = (summary[1] or "") .. (summary[2] and " …" or "")
  -- A command keeps the end of its output on view; anything else is folded unless it failed.
  local lines = output_lines(block.output ~= "" and block.output or block.text)
  if block.open then
    lines =
      vim.list_extend(vim.list_slice(summary, 2), output_lines(block.ended and block.text or block.output))
  elseif block.output ~= "" then
    lines = vim.list_slice(lines, math.max(#lines - (block.ended and FAILED_LINES or LIVE_LINES), 0) + 1)
  else
    lines = vim.list_slice(lines, 1, block.failed and FAILED_LINES or 0)
  end
  local head = { mark, { block.name .. " ", "DraftlineMuted" }, { title }, action = toggler(block) }
  return vim.list_extend({ head }, M.quoted(lines, "DraftlineMuted", toggler(block)))
end

local LEVELS = {
  info = { "·", "DraftlineMuted" },
  warning = { "!", "DraftlineWarning" },
  error = { "✗", "DraftlineError" },
}

function M.notice(block)
  return M.marked(LEVELS[block.level][1], block.text, LEVELS[block.level][2])
end

function M.preparing(block)
  local rows = M.marked("↓", block.text, "DraftlineMuted")
  if block.fraction then
    local done = math.floor(math.min(block.fraction, 1) * 20)
    table.insert(rows, {
      { "  " .. ("━"):rep(done), "DraftlineAction" },
      { ("━"):rep(20 - done), "DraftlineContextFree" },
      { (" %d%%"):format(block.fraction * 100), "DraftlineMuted" },
    })
  end
  return rows
end

return M
