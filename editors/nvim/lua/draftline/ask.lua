---Builds and sends `draftline.ask`.
local api = vim.api
local client = require("draftline.client")
local files = require("draftline.files")
local panel = require("draftline.panel")
local say = require("draftline.say")
local state = require("draftline.state")

local M = {}

---Files to go with the next prompt, as URIs.
M.images = {} ---@type string[]

---The file that the user is in, with these rows or else the cursor.
---@param rows? draftline.Rows
function M.here(rows)
  local win = panel.code_window()
  local buf = api.nvim_win_get_buf(win)
  client.enter(buf)
  local blank = api.nvim_buf_get_name(buf) == "" and not vim.bo[buf].modified
  if not client.holds_file(buf) or blank then
    return {}
  end
  local function position(row, byte)
    local line = api.nvim_buf_get_lines(buf, row - 1, row, false)[1] or ""
    return { line = row - 1, character = vim.str_utfindex(line, state.encoding, byte or #line, false) }
  end
  local cursor = position(unpack(api.nvim_win_get_cursor(win)))
  rows = win == api.nvim_get_current_win() and rows or nil
  return {
    uri = vim.uri_from_bufnr(buf),
    range = {
      start = rows and position(rows[1], 0) or cursor,
      ["end"] = rows and position(rows[2]) or cursor,
    },
  }
end

---Completes the mention at the end of `line`, giving the whole line back as input() wants it.
function M.complete_line(line)
  local before, prefix = line:match("^(.-)(@%S*)$")
  return vim.tbl_map(function(item)
    return before .. item
  end, prefix and client.command_now("complete", { prefix = prefix }) or {})
end

---Send a request, first asking for its prompt if it has none.
---@param params table
---@param on_failure? fun()
function M.send(params, on_failure)
  if not (params.prompt or params.named) then
    return vim.ui.input({
      prompt = params.readOnly and "Ask (read-only): " or "Ask agent: ",
      completion = "customlist,v:lua.require'draftline.ask'.complete_line",
    }, function(prompt)
      if prompt and vim.trim(prompt) ~= "" then
        M.send(vim.tbl_extend("force", params, { prompt = prompt }))
      end
    end)
  end
  if params.uri then
    client.enter(files.buffer(params.uri))
  end
  params.images, M.images = M.images[1] and M.images or nil, {}
  client.command("ask", params, nil, on_failure)
end

---@param path? string Without one, the attached images are dropped.
function M.attach_image(path)
  if not path then
    M.images = {}
    say.info("No image is attached.")
  elseif vim.fn.filereadable(path) == 0 then
    say.error(("Cannot read %s."):format(path))
  else
    table.insert(M.images, vim.uri_from_fname(path))
    say.info(("%s goes with your next prompt."):format(vim.fs.basename(path)))
  end
  state.changed()
end

return M
