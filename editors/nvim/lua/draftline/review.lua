---Moving among hunks, and deciding on them.
local api = vim.api
local client = require("draftline.client")
local describe = require("draftline.describe")
local diff = require("draftline.diff")
local files = require("draftline.files")
local inline = require("draftline.inline")
local panel = require("draftline.panel")
local preview = require("draftline.preview")
local say = require("draftline.say")
local state = require("draftline.state")

local M = {}

---@alias draftline.Scope "hunk"|"file"|"all"
---@alias draftline.Rows { [1]: integer, [2]: integer } counted from 1

---The file that a window shows, and where its hunks stand there.
---@return draftline.File?, draftline.Span[]
local function shown_in(win)
  local buf = api.nvim_win_get_buf(win)
  local file, spans = diff.spans(buf)
  if file then
    return file, spans
  end
  file = state.file(vim.b[buf].draftline_preview)
  if file then
    return file, { { hunk = file.hunks[1], first = 1, last = api.nvim_buf_line_count(buf) } }
  end
  file = state.file(vim.uri_from_bufnr(buf))
  if file and preview.buffer(file) == buf then
    return file, inline.spans(buf, file)
  end
  return nil, {}
end

local function anything_pending()
  return #state.files > 0 or say.info("No changes are proposed.")
end

---The hunk on the cursor's line, or just above it, or else the file's only one.
---@return draftline.Hunk?
local function hunk_at_cursor()
  local win = panel.code_window()
  local row, spans = api.nvim_win_get_cursor(win)[1], select(2, shown_in(win))
  for reach = 0, 1 do
    for _, span in ipairs(spans) do
      if span.first <= row and row <= span.last + reach then
        return span.hunk
      end
    end
  end
  return #spans == 1 and spans[1].hunk
    or say.info("No hunk is under the cursor. Go to one with :Draftline next, or add `all`.")
end

---The argument for an accept or a reject. It names only hunks that the user could have seen.
---@param scope draftline.Scope
---@param rows? draftline.Rows
local function selection(scope, rows)
  if not anything_pending() then
    return nil
  elseif scope == "all" then
    return { shown = state.hunk_ids() }
  elseif scope == "hunk" and not rows then
    local hunk = hunk_at_cursor()
    return hunk and { hunk = hunk.id }
  end
  local file, spans = shown_in(panel.code_window())
  local ids = {}
  for _, span in ipairs(spans) do
    if scope == "file" or span.first <= rows[2] and rows[1] <= span.last then
      table.insert(ids, span.hunk.id)
    end
  end
  return ids[1] and { uri = file.uri, shown = ids } or say.info("No changes are proposed here.")
end

---@param on_done? fun()
function M.apply(argument, on_done)
  local give_back = files.borrow()
  client.command("accept", argument, function()
    give_back()
    return on_done and on_done()
  end, give_back)
end

---@param scope draftline.Scope
---@param rows? draftline.Rows
function M.accept(scope, rows, save)
  local chosen = selection(scope, rows)
  return chosen and M.apply(vim.tbl_extend("force", chosen, { save = save }))
end

---@param scope draftline.Scope
---@param rows? draftline.Rows
function M.reject(scope, rows)
  local chosen = selection(scope, rows)
  return chosen and client.command("reject", chosen)
end

---@param comment? string Asked for if missing.
function M.redo_hunk(id, comment)
  local function send(text)
    return text and client.command("redo", { hunk = id, comment = text })
  end
  if comment then
    send(comment)
  else
    vim.ui.input({ prompt = "Redo this hunk, with a comment (optional): " }, send)
  end
end

function M.redo(comment)
  local hunk = anything_pending() and hunk_at_cursor()
  return hunk and M.redo_hunk(hunk.id, comment)
end

---Show a hunk in the code window, or in the diff if that is where the user is.
---@param file draftline.File
---@param on_arrival? fun()
function M.visit(file, id, on_arrival)
  local function arrive()
    for _, span in ipairs(select(2, shown_in(0))) do
      if span.hunk.id == id then
        api.nvim_win_set_cursor(0, { math.min(span.first, api.nvim_buf_line_count(0)), 0 })
        vim.cmd("normal! ^zvzz")
        inline.reveal_top(api.nvim_get_current_buf())
      end
    end
    return on_arrival and on_arrival()
  end
  panel.enter_code_window()
  vim.cmd("normal! m'")
  local in_diff = diff.spans(api.nvim_get_current_buf())
  if in_diff and in_diff.uri ~= file.uri then
    return diff.open(file, arrive)
  elseif not in_diff then
    local buf = preview.buffer(file)
    vim.bo[buf].buflisted = vim.bo[buf].buftype == ""
    vim.cmd("hide buffer " .. buf)
  end
  arrive()
end

---@param step 1|-1
function M.move(step)
  if not anything_pending() then
    return
  end
  local win = panel.code_window()
  local row, file, spans = api.nvim_win_get_cursor(win)[1], shown_in(win)
  for index = step > 0 and 1 or #spans, step > 0 and #spans or 1, step do
    if step > 0 and spans[index].first > row or step < 0 and spans[index].last < row then
      return M.visit(file, spans[index].hunk.id)
    end
  end
  local at = step > 0 and 0 or 1
  for index, other in ipairs(state.files) do
    at = file and other.uri == file.uri and index or at
  end
  file = state.files[(at + step - 1) % #state.files + 1]
  M.visit(file, file.hunks[step > 0 and 1 or #file.hunks].id)
end

function M.diff()
  if anything_pending() then
    local file = shown_in(panel.code_window()) or state.files[1]
    diff.open(file, function()
      M.visit(file, file.hunks[1].id)
    end)
  end
end

function M.list()
  return anything_pending() and require("draftline.quickfix").open()
end

---Offer each hunk in turn through vim.ui.select.
---@param seen? table<integer, true>
function M.walk(seen)
  if not (seen or anything_pending()) then
    return
  end
  seen = seen or {}
  local function continue()
    M.walk(seen)
  end
  for _, file in ipairs(state.files) do
    for _, hunk in ipairs(file.hunks) do
      if not seen[hunk.id] then
        seen[hunk.id] = true
        local shown = state.hunk_ids()
        local choices = { "Accept", "Reject", "Redo", "Skip", "Accept all", "Reject all" }
        local function decide(choice)
          if choice == "Accept" then
            M.apply({ hunk = hunk.id }, continue)
          elseif choice == "Reject" then
            client.command("reject", { hunk = hunk.id }, continue)
          elseif choice == "Redo" then
            M.redo_hunk(hunk.id)
          elseif choice == "Skip" then
            continue()
          elseif choice == "Accept all" then
            M.apply({ shown = shown })
          elseif choice == "Reject all" then
            client.command("reject", { shown = shown })
          end
        end
        return M.visit(file, hunk.id, function()
          client.attach(api.nvim_get_current_buf())
          inline.update()
          vim.cmd.redraw()
          local prompt = ("%s: %s"):format(file.name, describe.hunk(hunk))
          vim.ui.select(vim.list_slice(choices, hunk.conflict and 2 or 1), { prompt = prompt }, decide)
        end)
      end
    end
  end
end

return M
