---One file of the proposal side by side, in a tab that closes once the file is decided.
local api = vim.api
local client = require("draftline.client")
local describe = require("draftline.describe")
local scratch = require("draftline.scratch")
local state = require("draftline.state")

local M = {}

local HINT = "%=%<%#DraftlineMuted#:Draftline next, accept, reject · q closes "

---@type { file: draftline.File, base: integer, proposed: integer }? `file` is as the panes show it.
local view

local function is_open()
  return view and api.nvim_buf_is_valid(view.base) and api.nvim_buf_is_valid(view.proposed)
end

local function close()
  local closing = view
  view = nil
  for _, buf in ipairs(closing and { closing.base, closing.proposed } or {}) do
    if api.nvim_buf_is_valid(buf) then
      api.nvim_buf_delete(buf, { force = true })
    end
  end
end

local function fill(file, texts)
  view.file = file
  local notes = vim.iter(file.hunks):map(describe.remark):take(1):totable()
  vim.list_extend(notes, file.warning ~= "" and { file.warning } or {})
  local titles = { base = file.name, proposed = table.concat({ "proposed", unpack(notes) }, " · ") }
  for side, title in pairs(titles) do
    local lines = vim.split((texts[side] or ""):gsub("\r?\n$", ""), "\r?\n")
    if not vim.deep_equal(lines, api.nvim_buf_get_lines(view[side], 0, -1, true)) then
      scratch.set_lines(view[side], 0, -1, lines)
    end
    for _, win in ipairs(vim.fn.win_findbuf(view[side])) do
      local colour = side == "base" and "DraftlineDelete" or "DraftlineAdd"
      local colours = "DiffAdd:@,DiffChange:@,DiffText:@Word,DiffDelete:NonText"
      vim.wo[win][0].winhighlight = colours:gsub("@", colour)
      vim.wo[win][0].winbar = " " .. scratch.literal(title) .. (side == "base" and "" or HINT)
    end
  end
end

---@param file draftline.File
---@param on_open? fun()
function M.open(file, on_open)
  client.command("preview", { uri = file.uri }, function(texts)
    close()
    view = {}
    for _, pane in ipairs({ { "base", "tab sbuffer" }, { "proposed", "vertical rightbelow sbuffer" } }) do
      local buf = scratch.create(pane[1] .. "/" .. file.name, vim.filetype.match({ filename = file.name }))
      view[pane[1]], vim.bo[buf].bufhidden = buf, "wipe"
      vim.keymap.set("n", "q", close, { buffer = buf, desc = "Close the diff" })
      vim.cmd(("%s %d"):format(pane[2], buf))
    end
    fill(state.file(file.uri) or file, texts)
    vim.cmd("windo diffthis | setlocal wrap") -- no end of a line may be hidden
    return on_open and on_open()
  end)
end

function M.update()
  local file = is_open() and state.file(view.file.uri)
  if not file then
    return close()
  end
  local asking = view
  client.command("preview", { uri = file.uri }, function(texts)
    if view == asking and is_open() then
      fill(file, texts)
    end
  end)
end

---The file and its hunks' rows, if the buffer is a pane of the diff.
---@return draftline.File?, draftline.Span[]?
function M.spans(buf)
  if not (is_open() and (buf == view.base or buf == view.proposed)) then
    return
  end
  local spans, shift = {}, 0
  for _, hunk in ipairs(view.file.hunks) do
    local size = hunk["end"] - hunk.start
    local shown = buf == view.proposed and not hunk.conflict and #hunk.new or size
    local last = math.max(hunk.start + shift + shown, 1)
    table.insert(spans, { hunk = hunk, first = math.min(hunk.start + shift + 1, last), last = last })
    shift = shift + shown - size
  end
  return view.file, spans
end

return M
