---A strict workspace/applyEdit. Neovim's own reports success for an edit that it skipped, truncates a
---file on CreateFile, and adds a blank line after text inserted at the end.
local api = vim.api
local client = require("draftline.client")
local files = require("draftline.files")
local state = require("draftline.state")

local M = {}

local function refuse_if(condition, reason)
  if condition then
    error(reason, 0)
  end
end

local function line_at(buf, row)
  return api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
end

local function is_blank(buf)
  return api.nvim_buf_line_count(buf) == 1 and line_at(buf, 0) == ""
end

local function close_undo_step(buf)
  api.nvim_buf_call(buf, function()
    vim.cmd("let &l:undolevels = &l:undolevels")
  end)
end

---@param edit lsp.TextEdit
local function replace(buf, edit)
  local count, from, to = api.nvim_buf_line_count(buf), edit.range.start, edit.range["end"]
  local first, last = line_at(buf, from.line) or "", line_at(buf, to.line)
  local text = vim.bo[buf].fileformat == "dos" and edit.newText:gsub("\r\n", "\n") or edit.newText
  text = first:sub(1, state.byte(first, from.character)) .. text
  local stop = math.min(to.line, count)
  local open_ended = to.line == count - 1 and not vim.bo[buf].endofline
  -- An edit of whole lines leaves the next line, and its marks, alone.
  if last and (open_ended or to.character > 0 or text:find("[^\n]$")) then
    text = text .. last:sub(state.byte(last, to.character) + 1) .. (open_ended and "" or "\n")
    stop = stop + 1
  end
  local lines = vim.split(text, "\n", { plain = true })
  local ends_line = lines[#lines] == ""
  if ends_line then
    table.remove(lines)
  end
  api.nvim_buf_set_lines(buf, math.min(from.line, count), stop, true, lines)
  if stop == count then
    vim.bo[buf].endofline = ends_line
  end
end

---@param change lsp.TextDocumentEdit
local function edit(change)
  local buf = files.attached()[change.textDocument.uri]
  refuse_if(not buf, "Its buffer was closed.")
  refuse_if(change.textDocument.version ~= vim.lsp.util.buf_versions[buf], "Its buffer has changed.")
  refuse_if(not vim.bo[buf].modifiable, "Its buffer is not modifiable. See :help 'modifiable'.")
  refuse_if(vim.bo[buf].fileformat == "mac", "Its lines end in CR alone. Use :set fileformat=unix first.")
  for index, item in ipairs(change.edits) do
    item.index = index
  end
  table.sort(change.edits, function(a, b)
    local x, y = a.range.start, b.range.start
    if x.line ~= y.line then
      return x.line > y.line
    end
    return x.character > y.character or x.character == y.character and a.index > b.index
  end)
  close_undo_step(buf)
  for _, item in ipairs(change.edits) do
    replace(buf, item)
  end
  close_undo_step(buf)
end

local function refuse_if_taken(uri)
  local path, buf = vim.uri_to_fname(uri), files.buffer(uri)
  local taken = vim.uv.fs_lstat(path) or api.nvim_buf_is_loaded(buf) and not is_blank(buf)
  refuse_if(taken, vim.fn.fnamemodify(path, ":~:.") .. " already exists.")
end

---The file reaches the disk when the server asks for it to be saved.
---@param edits lsp.TextEdit[]
local function create(uri, edits)
  refuse_if_taken(uri)
  local buf, text = files.load(uri), ""
  for _, item in ipairs(edits) do
    text = text .. item.newText
  end
  local dos = text:find("\r\n") and not text:gsub("\r\n", ""):find("\n")
  vim.bo[buf].fileformat = dos and "dos" or "unix"
  local count = api.nvim_buf_line_count(buf) -- a template plugin may have put lines in
  local range = { start = { line = 0, character = 0 }, ["end"] = { line = count, character = 0 } }
  replace(buf, { range = range, newText = text })
  client.attach(buf)
end

---@param change lsp.RenameFile
local function rename(change)
  refuse_if_taken(change.newUri)
  local buf = files.load(change.oldUri)
  local old, new = api.nvim_buf_get_name(buf), vim.uri_to_fname(change.newUri)
  vim.fn.mkdir(vim.fs.dirname(new), "p")
  if vim.uv.fs_lstat(old) then
    local moved, failure = vim.uv.fs_rename(old, new)
    refuse_if(not moved, failure)
  end
  files.wipe(files.buffer(change.newUri), buf)
  api.nvim_buf_set_name(buf, new)
  api.nvim_buf_delete(vim.fn.bufadd(old), { force = true }) -- the old name lingers as an empty buffer
  client.attach(buf)
  -- Until a renamed buffer is written or read again, :write refuses with E13.
  if vim.bo[buf].modified or not vim.uv.fs_lstat(new) then
    files.write(buf, true)
  else
    api.nvim_buf_call(buf, function()
      vim.cmd("silent edit")
    end)
    client.attach(buf)
  end
end

---@param change lsp.DeleteFile
local function delete(change)
  local buf = files.buffer(change.uri)
  local removed, failure, code = vim.uv.fs_unlink(vim.uri_to_fname(change.uri))
  refuse_if(not removed and code ~= "ENOENT", failure)
  files.wipe(buf)
end

local function apply_all(changes)
  while changes[1] do
    local change = table.remove(changes, 1)
    if change.kind == "create" then
      local filled = vim.tbl_get(changes, 1, "textDocument", "uri") == change.uri
      create(change.uri, filled and table.remove(changes, 1).edits or {})
    else
      ({ edit = edit, rename = rename, delete = delete })[change.kind or "edit"](change)
    end
  end
end

---@param params lsp.ApplyWorkspaceEditParams
---@return lsp.ApplyWorkspaceEditResult
function M.apply(params)
  local applied, reason = pcall(apply_all, params.edit.documentChanges)
  client.flush()
  return { applied = applied, failureReason = reason }
end

return M
