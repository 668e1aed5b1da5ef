---What the editor's other language servers and linters know.
local api = vim.api
local files = require("draftline.files")
local state = require("draftline.state")

local M = {}

local TIMEOUT_MS = 3000

function M.diagnostics()
  local severity = vim.diagnostic.severity
  return vim
    .iter(vim.diagnostic.get(nil, { severity = { min = severity.WARN } }))
    :filter(function(item)
      return api.nvim_buf_is_valid(item.bufnr)
    end)
    :map(function(item)
      return {
        uri = vim.uri_from_bufnr(item.bufnr),
        line = item.lnum,
        severity = item.severity == severity.ERROR and "error" or "warning",
        message = item.message,
      }
    end)
    :totable()
end

---The buffer's own servers, or for a closed file those that serve its type and folder.
---@return vim.lsp.Client[]
local function servers(buf, method)
  if api.nvim_buf_is_loaded(buf) then
    return vim.lsp.get_clients({ bufnr = buf, method = method })
  end
  local path = api.nvim_buf_get_name(buf)
  local filetype = vim.filetype.match({ filename = path })
  return vim.tbl_filter(function(server)
    return vim.list_contains(server.config.filetypes or {}, filetype)
      and (not server.root_dir or vim.fs.relpath(server.root_dir, path) ~= nil)
  end, vim.lsp.get_clients({ method = method }))
end

local function add_places(places, result)
  for _, item in ipairs(vim.islist(result) and result or { result }) do
    local place = { uri = item.uri or item.targetUri }
    place.line = (item.range or item.targetSelectionRange).start.line
    table.insert(places, place)
  end
end

---Runs in the request's coroutine, so the editor stays free while the servers think.
function M.references(params)
  local found, thread, open = { definitions = {}, references = {} }, coroutine.running(), 0
  local buf = files.buffer(params.uri)
  local asked = {
    definitions = { "textDocument/definition", servers(buf, "textDocument/definition") },
    references = { "textDocument/references", servers(buf, "textDocument/references") },
  }
  if #asked.definitions[2] + #asked.references[2] == 0 then
    return found
  end
  local give_back = files.borrow()
  local row = params.position.line
  local line = api.nvim_buf_get_lines(files.load(params.uri), row, row + 1, false)[1] or ""
  local byte = state.byte(line, params.position.character)

  local function finish()
    if coroutine.status(thread) == "suspended" then
      assert(coroutine.resume(thread))
    end
  end
  for key, request in pairs(asked) do
    for _, server in ipairs(request[2]) do
      vim.lsp.buf_attach_client(buf, server.id)
      local sent = server:request(request[1], {
        textDocument = { uri = params.uri },
        position = { line = row, character = vim.str_utfindex(line, server.offset_encoding, byte, false) },
        context = { includeDeclaration = false },
      }, function(_, result)
        add_places(found[key], result)
        open = open - 1
        return open == 0 and finish()
      end, buf)
      open = open + (sent and 1 or 0)
    end
  end
  if open > 0 then
    vim.defer_fn(finish, TIMEOUT_MS)
    coroutine.yield()
  end
  give_back()
  return found
end

return M
