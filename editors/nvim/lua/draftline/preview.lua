---Shows a proposed new file in a buffer of its own, with nothing on disk.
local api = vim.api
local files = require("draftline.files")
local scratch = require("draftline.scratch")
local state = require("draftline.state")

local M = {}

local namespace = api.nvim_create_namespace("draftline.preview")
local previews = {} ---@type table<string, { buf: integer, hunk?: integer }> by URI

---@param file? draftline.File
local function is_new(file)
  return file and not file.version and file.hunks[1].kind == "create"
end

---@param file draftline.File
local function fill(preview, file)
  local hunk = file.hunks[1]
  if preview.hunk ~= hunk.id then
    preview.hunk = hunk.id
    api.nvim_buf_clear_namespace(preview.buf, namespace, 0, -1)
    scratch.set_lines(preview.buf, 0, -1, hunk.new)
    local note = " ◂ new file" .. (file.warning ~= "" and " · " .. file.warning or "")
    api.nvim_buf_set_extmark(preview.buf, namespace, 0, 0, {
      end_row = math.max(#hunk.new, 1),
      hl_group = "DraftlineAdd",
      hl_eol = true,
      sign_text = "+",
      sign_hl_group = "DraftlineAddSign",
      virt_text = { { note, "DraftlineWarning" } },
      hl_mode = "combine",
    })
  end
end

---The buffer in which to review a file: its preview if it is new, else its own.
---@param file draftline.File
function M.buffer(file)
  if not is_new(file) then
    return files.buffer(file.uri)
  end
  local preview = previews[file.uri]
  if not (preview and api.nvim_buf_is_loaded(preview.buf)) then
    preview = { buf = scratch.create("new/" .. file.name, vim.filetype.match({ filename = file.name })) }
    previews[file.uri] = preview
    vim.b[preview.buf].draftline_preview = file.uri
  end
  fill(preview, file)
  return preview.buf
end

function M.update()
  for uri, preview in pairs(previews) do
    local file = state.file(uri)
    if not api.nvim_buf_is_loaded(preview.buf) then
      previews[uri] = nil
    elseif is_new(file) then
      fill(preview, file)
    else
      previews[uri] = nil
      -- Once accepted, the real file takes the preview's place.
      files.wipe(preview.buf, files.attached()[uri])
    end
  end
end

return M
