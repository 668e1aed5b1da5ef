---What the server last said. docs/protocol.md describes the fields.

---@class draftline.Hunk
---@field id integer
---@field kind "edit"|"create"|"delete"|"move"
---@field start integer
---@field end integer
---@field old string[]
---@field new string[]
---@field oldWords integer[][]
---@field newWords integer[][]
---@field conflict boolean
---@field confirm boolean
---@field to? { uri: string, name: string }

---@class draftline.File
---@field uri string
---@field name string
---@field version? integer
---@field warning string
---@field hunks draftline.Hunk[]

---Where a hunk stands in some buffer: rows `first` to `last`, counted from 1.
---@alias draftline.Span { hunk: draftline.Hunk, first: integer, last: integer }

local M = {
  files = {}, ---@type draftline.File[]
  check = nil, ---@type { state: string, stale: boolean, label: string }?
  status = {}, ---@type { model?: string, busy?: boolean, queued?: integer, context?: table }
  encoding = "utf-16",
  replaying = false, -- from a reset until the next status, events are the past
  waiting = false, -- a question is open
  reading = nil, ---@type string? The tool call that reads typed input.
  last_prompt = nil, ---@type string?
}

---@return draftline.File?
function M.file(uri)
  return vim.iter(M.files):find(function(file)
    return file.uri == uri
  end)
end

---@return integer[]
function M.hunk_ids()
  local ids = {}
  for _, file in ipairs(M.files) do
    for _, hunk in ipairs(file.hunks) do
      table.insert(ids, hunk.id)
    end
  end
  return ids
end

---A column of the server's as a byte offset.
function M.byte(line, column)
  return vim.str_byteindex(line, M.encoding, column, false)
end

function M.changed()
  vim.api.nvim_exec_autocmds("User", { pattern = "DraftlineUpdate", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

return M
