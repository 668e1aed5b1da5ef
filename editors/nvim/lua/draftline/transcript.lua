---The chat buffer: a list of blocks, redrawn in batches and only where they changed.
local api = vim.api
local scratch = require("draftline.scratch")

local M = {}

---A line: chunks of `{ text, highlight? }`, a background, and what <CR> does there.
---@class draftline.Row
---@field [integer] { [1]: string, [2]?: string }
---@field background? string
---@field action? fun()

---@class draftline.Block
---@field render fun(block: draftline.Block): (draftline.Row|string)[]
---@field tight? boolean No blank line parts it from a tight block before it.
---@field [string] any

-- A streaming answer is drawn at this interval, however fast its tokens come.
local FRAME_MS = 50
-- Each frame has Tree-sitter parse the whole chat, so a long one is drawn less often while the user types.
local TYPING_MS, TYPING_MS_PER_LINE, SLOWEST_FRAME_MS = 500, 0.25, 1000

local namespace = api.nvim_create_namespace("draftline.chat")
local buf ---@type integer?
local blocks = {} ---@type draftline.Block[]
local pending = false
local last_key = -math.huge

---Stays below the conversation.
---@type draftline.Block
M.footer = { rows = {}, dirty = true, render = require("draftline.summary").render }

local function text_of(row)
  if type(row) == "string" then
    return row
  end
  local parts = {}
  for index, chunk in ipairs(row) do
    chunk[1] = chunk[1]:gsub("\n", " ")
    parts[index] = chunk[1]
  end
  return table.concat(parts)
end

local function paint(at, row)
  local column = 0
  for _, chunk in ipairs(row) do
    local options = { end_col = column + #chunk[1], hl_group = { "DraftlinePlain", chunk[2] } }
    api.nvim_buf_set_extmark(buf, namespace, at, column, options)
    column = options.end_col
  end
  if row.background then
    api.nvim_buf_set_extmark(buf, namespace, at, 0, { line_hl_group = row.background })
  end
end

local function redraw(block, at, previous)
  local old, new = block.rows, block:render()
  if #new > 0 and previous and not (block.tight and previous.tight) then
    table.insert(new, 1, "")
  end
  local same = 0
  while same < #new and new[same + 1] == old[same + 1] do
    same = same + 1
  end
  if same < #old then
    api.nvim_buf_clear_namespace(buf, namespace, at + same, at + #old)
  end
  if same < math.max(#old, #new) then
    scratch.set_lines(buf, at + same, at + #old, vim.tbl_map(text_of, vim.list_slice(new, same + 1)))
  end
  for index = same + 1, #new do
    if type(new[index]) == "table" then
      paint(at + index - 1, new[index])
    end
  end
  block.rows, block.dirty = new, false
end

local function all_blocks()
  return vim.list_extend(vim.list_slice(blocks), { M.footer })
end

---Bring the buffer up to date now. Windows with the cursor on its last, empty line follow it.
function M.flush()
  pending = false
  if not (buf and api.nvim_buf_is_loaded(buf)) then
    return
  end
  local following = vim.tbl_filter(function(win)
    return api.nvim_win_get_cursor(win)[1] == api.nvim_buf_line_count(buf)
  end, vim.fn.win_findbuf(buf))
  local at, previous = 0, nil
  for _, block in ipairs(all_blocks()) do
    if block.dirty then
      redraw(block, at, previous)
    end
    at, previous = at + #block.rows, #block.rows > 0 and block or previous
  end
  vim.tbl_map(M.follow, following)
end

function M.follow(win)
  api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(buf), 0 })
end

local function frame_ms()
  local typing = vim.uv.now() - last_key < TYPING_MS and api.nvim_buf_is_loaded(buf)
  local slowed = typing and api.nvim_buf_line_count(buf) * TYPING_MS_PER_LINE or 0
  return math.floor(math.min(math.max(slowed, FRAME_MS), SLOWEST_FRAME_MS))
end

function M.touch(block)
  block.dirty = true
  if not pending then
    pending = true
    vim.defer_fn(M.flush, frame_ms())
  end
end

---@param block draftline.Block
function M.add(block)
  block.rows = {}
  table.insert(blocks, block)
  M.footer.dirty = M.footer.dirty or #blocks == 1
  M.touch(block)
  return block
end

function M.is_empty()
  return #blocks == 0
end

local function forget_rows()
  for _, block in ipairs(all_blocks()) do
    block.rows = {}
    M.touch(block)
  end
end

function M.clear()
  blocks = {}
  if buf and api.nvim_buf_is_loaded(buf) then
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    scratch.set_lines(buf, 0, -1, {})
  end
  forget_rows()
end

---What <CR> does on a line, counted from 1.
---@return fun()?
function M.action(line)
  for _, block in ipairs(all_blocks()) do
    if line <= #block.rows then
      return type(block.rows[line]) == "table" and block.rows[line].action or nil
    end
    line = line - #block.rows
  end
end

---@return integer buf, boolean created
function M.buffer()
  if buf and api.nvim_buf_is_loaded(buf) then
    return buf, false
  end
  buf = scratch.create("chat", "markdown")
  vim.treesitter.start(buf, "markdown")
  vim.bo[buf].formatlistpat = [[^\s*[-*?!·▌│→✓✗●↓] ]] -- wrapped lines hang below these marks
  vim.on_key(function()
    last_key = vim.uv.now()
  end, namespace)
  forget_rows()
  M.flush()
  return buf, true
end

return M
