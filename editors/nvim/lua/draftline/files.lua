---Finds, loads and saves the buffers of the files that the server names.
local api = vim.api
local client = require("draftline.client")
local say = require("draftline.say")

local M = {}

-- Buffers loaded only for the server, which the user never opened.
local borrowed = {} ---@type table<integer, true>
local borrowers = 0

local function with_option(scope, name, value, action)
  local before = scope[name]
  scope[name] = value
  local ok, failure = pcall(action)
  scope[name] = before
  if not ok then
    error(failure, 0)
  end
end

---@return table<string, integer> buffers by URI
function M.attached()
  local buffers, running = {}, client.get()
  for buf in pairs(running and running.attached_buffers or {}) do
    if api.nvim_buf_is_loaded(buf) then
      buffers[vim.uri_from_bufnr(buf)] = buf
    end
  end
  return buffers
end

---The file's buffer, which may not be loaded yet.
function M.buffer(uri)
  return M.attached()[uri] or vim.uri_to_bufnr(uri)
end

---The file's buffer, loaded out of sight if need be.
function M.load(uri)
  local buf = M.buffer(uri)
  if not api.nvim_buf_is_loaded(buf) then
    borrowed[buf] = true
    -- Nobody is there to answer a question about a swap file.
    with_option(vim.o, "shortmess", vim.o.shortmess .. "A", function()
      vim.fn.bufload(buf)
    end)
  end
  return buf
end

---Remove a buffer and leave its windows open.
---@param instead? integer The buffer for those windows.
function M.wipe(buf, instead)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local previous = api.nvim_win_call(win, function()
      return vim.fn.bufnr("#")
    end)
    local usable = previous ~= buf and vim.fn.buflisted(previous) == 1
    api.nvim_win_set_buf(win, instead or usable and previous or api.nvim_create_buf(true, false))
  end
  if api.nvim_buf_is_valid(buf) then
    api.nvim_buf_delete(buf, { force = true })
  end
end

---Unload what was borrowed, so that those files count as closed at the next accept too.
local function release()
  for buf in pairs(borrowed) do
    if api.nvim_buf_is_loaded(buf) then
      if vim.bo[buf].modified or #vim.fn.win_findbuf(buf) > 0 then
        vim.bo[buf].buflisted = true
      else
        api.nvim_buf_delete(buf, { unload = true })
      end
    end
  end
  borrowed = {}
end

---Keep the buffers that get loaded until the returned function is called.
---@return fun()
function M.borrow()
  borrowers = borrowers + 1
  return function()
    borrowers = borrowers - 1
    if borrowers == 0 then
      release()
    end
  end
end

---Forget the borrowers: their server will never answer.
function M.reset()
  borrowers = 0
  release()
end

---Write a buffer with no final newline added. A file that the user never saw is not formatted on save.
---@param force? boolean
function M.write(buf, force)
  local ignored = vim.split(vim.o.eventignore, ",", { trimempty = true })
  vim.list_extend(ignored, borrowed[buf] and { "BufWritePre" } or {})
  with_option(vim.o, "eventignore", table.concat(ignored, ","), function()
    with_option(vim.bo[buf], "fixendofline", false, function()
      api.nvim_buf_call(buf, function()
        vim.cmd(force and "silent write! ++p" or "silent write ++p")
      end)
    end)
  end)
end

function M.sync(params)
  for _, uri in ipairs(params.uris) do
    local buf = M.load(uri)
    if not vim.bo[buf].modified and vim.uv.fs_stat(api.nvim_buf_get_name(buf)) then
      vim.cmd.checktime(tostring(buf)) -- a hidden buffer may be older than its file
    end
    client.attach(buf)
  end
  client.flush()
end

function M.save(params)
  for _, uri in ipairs(params.uris) do
    local buf = M.buffer(uri)
    local path = api.nvim_buf_get_name(buf)
    if path ~= "" and api.nvim_buf_is_loaded(buf) and (vim.bo[buf].modified or not vim.uv.fs_stat(path)) then
      local ok, failure = pcall(M.write, buf)
      if not ok then
        local name, reason = vim.fn.fnamemodify(path, ":~:."), failure:match("E%d+:[^\n]*") or failure
        say.error(("%s is changed in its buffer but could not be saved: %s"):format(name, reason))
      end
    end
  end
end

return M
