---Neovim reports changes as if every buffer ended in a newline, and none when 'endofline' or 'fileformat'
---is set. The server's copy would drift, so such buffers are sent again whole.
local api = vim.api

local M = {}

local function ending(buf)
  local options = vim.bo[buf]
  return options.fileformat .. (options.endofline and "" or api.nvim_buf_get_changedtick(buf))
end

---The server has just been sent this buffer's exact text.
function M.note(_, buf)
  vim.b[buf].draftline_ending = ending(buf)
end

---Call it when no change is held back.
---@param client vim.lsp.Client
function M.correct(client)
  for buf in pairs(client.attached_buffers) do
    if api.nvim_buf_is_loaded(buf) and vim.b[buf].draftline_ending ~= ending(buf) then
      local newline = vim.bo[buf].fileformat == "dos" and "\r\n" or "\n"
      local text = table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), newline)
      client:notify("textDocument/didChange", {
        textDocument = { uri = vim.uri_from_bufnr(buf), version = vim.lsp.util.buf_versions[buf] },
        contentChanges = { { text = text .. (vim.bo[buf].endofline and newline or "") } },
      })
      M.note(client, buf)
    end
  end
end

return M
