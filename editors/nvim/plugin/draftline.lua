if vim.g.loaded_draftline then
  return
end
vim.g.loaded_draftline = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Draftline needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command("Draftline", function(call)
  require("draftline.commands").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "Ask the agent, and review what it proposes",
  complete = function(lead, line, column)
    return require("draftline.commands").complete(lead, line:sub(1, column))
  end,
})

-- stylua: ignore
for _, words in ipairs({
  "ask", "plan", "chat", "toggle", "resend", "cancel", "answer", "new", "history", "model",
  "accept", "accept file", "accept all", "accept all save", "reject", "reject file", "reject all",
  "redo", "next", "prev", "review", "list", "diff", "check", "revert",
}) do
  local plug, desc = ("<Plug>(draftline-%s)"):format(words:gsub(" ", "-")), "Draftline " .. words
  vim.keymap.set("n", plug, ("<Cmd>Draftline %s<CR>"):format(words), { desc = desc })
  vim.keymap.set("x", plug, (":Draftline %s<CR>"):format(words), { desc = desc, silent = true })
end

local group = vim.api.nvim_create_augroup("draftline", {})

-- Scheduled, so that start-up does not wait and a later setup() still counts.
local attach = vim.schedule_wrap(function(buf)
  require("draftline.client").opened(buf)
end)

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, {
  group = group,
  callback = function(event)
    attach(event.buf)
  end,
})
vim.tbl_map(attach, vim.api.nvim_list_bufs())
