---All hunks in a quickfix list, which stays current.
local describe = require("draftline.describe")
local preview = require("draftline.preview")
local state = require("draftline.state")

local M = {}

local list ---@type integer?
local listed ---@type table[]?

local function exists()
  return list and vim.fn.getqflist({ id = list }).id == list
end

function M.update()
  if not exists() then
    return
  end
  local items = {}
  for _, file in ipairs(state.files) do
    local buf = preview.buffer(file)
    for _, hunk in ipairs(file.hunks) do
      table.insert(items, {
        bufnr = buf,
        module = file.name,
        lnum = math.max(math.min(hunk.start + 1, hunk["end"]), 1),
        text = describe.hunk(hunk) .. (file.warning ~= "" and " · " .. file.warning or ""),
        type = (hunk.conflict or file.warning ~= "") and "W" or "",
      })
    end
  end
  if not vim.deep_equal(items, listed) then
    local index = math.min(math.max(vim.fn.getqflist({ id = list, idx = 0 }).idx, 1), #items)
    listed = items
    vim.fn.setqflist({}, "r", { id = list, items = items, idx = index > 0 and index or nil })
  end
end

function M.open()
  if vim.fn.getqflist({ id = 0 }).id ~= list then
    vim.fn.setqflist({}, " ", { title = "Draftline hunks" })
    list, listed = vim.fn.getqflist({ id = 0 }).id, nil
  end
  M.update()
  vim.cmd("botright copen " .. math.min(math.max(#state.hunk_ids(), 3), 10))
end

return M
