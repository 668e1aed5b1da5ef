local M = {}

---Optional: the same as setting `vim.g.draftline`.
---@param options? draftline.Options
function M.setup(options)
  vim.g.draftline = options
end

---A short summary for 'statusline', with its `%` escaped. Empty when there is nothing to say.
---@param options? { highlight?: boolean, context?: boolean }
---@return string
function M.statusline(options)
  return require("draftline.status").line(options or {})
end

return M
