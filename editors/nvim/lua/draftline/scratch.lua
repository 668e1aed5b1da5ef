---Read-only buffers that no file is behind.
local api = vim.api

local M = {}

---@param name string
---@param filetype? string
function M.create(name, filetype)
  local buf = api.nvim_create_buf(false, true)
  -- A restored session may have left an empty buffer of this name.
  if vim.fn.bufexists("draftline://" .. name) == 1 then
    api.nvim_buf_delete(vim.fn.bufadd("draftline://" .. name), { force = true })
  end
  api.nvim_buf_set_name(buf, "draftline://" .. name)
  vim.bo[buf].undolevels, vim.bo[buf].modifiable, vim.bo[buf].modeline = -1, false, false
  vim.bo[buf].filetype = filetype or ""
  return buf
end

function M.set_lines(buf, first, last, lines)
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, first, last, false, lines)
  vim.bo[buf].modifiable = false
end

---Text for 'statusline' or 'winbar', where `%` would start an item.
function M.literal(text)
  return (text:gsub("%%", "%%%%"):gsub("%c", " "))
end

return M
