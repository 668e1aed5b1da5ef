---Starts the server, keeps every file attached to it, and sends it commands.
local api = vim.api
local config = require("draftline.config")
local say = require("draftline.say")

local M = {}

-- Larger buffers are sent only when the user asks from them.
local MAX_BYTES = 5 * 1024 * 1024
local RESTARTS, RESTART_SECONDS = 3, 60

local current ---@type vim.lsp.Client?
local queued = {} ---@type fun(client: vim.lsp.Client)[]
local crashes = {} ---@type integer[]
local gave_up = false

---@return vim.lsp.Client?
function M.get()
  return current and not current:is_stopped() and current or nil
end

---Whether the buffer holds a file, or text that may become one.
function M.holds_file(buf)
  return api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ""
    and vim.startswith(vim.uri_from_bufnr(buf), "file:")
    and vim.fn.isdirectory(api.nvim_buf_get_name(buf)) == 0
end

local function named(buf)
  return M.holds_file(buf) and api.nvim_buf_get_name(buf) ~= ""
end

local function wanted(buf)
  return named(buf)
    and not api.nvim_buf_get_name(buf):find("[/\\]%.git[/\\]") -- a commit message needs no server
    and api.nvim_buf_get_offset(buf, api.nvim_buf_line_count(buf)) <= MAX_BYTES
end

local function repository(buf)
  return named(buf) and vim.fs.root(buf, ".git") or nil
end

---The file's repository; else the working folder if the file is in it; else the file's own folder.
function M.root_for(buf)
  local cwd = vim.fn.getcwd()
  if not named(buf) then
    return vim.fs.root(cwd, ".git") or cwd
  end
  local path = api.nvim_buf_get_name(buf)
  return repository(buf) or vim.fs.relpath(cwd, path) and cwd or vim.fs.dirname(path)
end

local function detach(buf)
  if M.get() and current.attached_buffers[buf] then
    vim.lsp.buf_detach_client(buf, current.id)
  end
end

function M.attach(buf)
  if not (M.get() and M.holds_file(buf)) then
    return
  end
  if not named(buf) then
    -- Neovim gives all unnamed buffers one URI, so the server can know only one of them.
    for other in pairs(current.attached_buffers) do
      if other ~= buf and api.nvim_buf_is_valid(other) and not named(other) then
        detach(other)
      end
    end
  end
  vim.lsp.buf_attach_client(buf, current.id)
end

local function adopt(client)
  current = client
  require("draftline.highlights").watch()
  -- Neovim tells a server of a new name only at the next save.
  api.nvim_create_autocmd("BufFilePre", {
    group = api.nvim_create_augroup("draftline.client", {}),
    callback = function(event)
      detach(event.buf)
    end,
  })
  vim.iter(api.nvim_list_bufs()):filter(wanted):each(M.attach)
end

local function start(root)
  local settings = vim.tbl_extend("force", vim.lsp.config.draftline, { root_dir = root })
  vim.tbl_map(say.warning, select(2, config.get()))
  if type(settings.cmd) == "table" and vim.fn.executable(settings.cmd[1]) == 0 then
    gave_up = true
    local remedy = "Install the server, then run `draftline install nvim` or set the option `cmd`."
    return say.error(("Cannot run `%s`. %s"):format(settings.cmd[1], remedy))
  end
  local id = vim.lsp.start(settings, { attach = false, reuse_client = settings.reuse_client })
  if id then
    adopt(vim.lsp.get_client_by_id(id))
  end
end

local function stop()
  local client = M.get()
  current, queued = nil, {}
  require("draftline.show").nothing()
  if client then
    client:stop()
  end
end

---@param client vim.lsp.Client
function M.on_init(client)
  if not M.get() then
    adopt(client) -- started by :lsp or vim.lsp.enable()
  end
  require("draftline.state").encoding = client.offset_encoding
  -- Scheduled, so that each didOpen goes first.
  vim.schedule(function()
    while client == current and queued[1] do
      table.remove(queued, 1)(client)
    end
  end)
end

M.on_exit = vim.schedule_wrap(function(code, signal, id)
  if not current or current.id ~= id or vim.v.exiting ~= vim.NIL then
    return
  end
  local root, ran = current.root_dir, current.initialized
  stop()
  if ran and code == 0 and (signal == 0 or signal == vim.uv.constants.SIGTERM) then
    gave_up = true -- the user stopped it
    return
  end
  table.insert(crashes, 1, os.time())
  gave_up = not ran or os.time() - (crashes[RESTARTS + 1] or 0) < RESTART_SECONDS
  if gave_up then
    say.error("The server stopped. See :checkhealth draftline, then run :Draftline restart.")
  else
    say.warning("The server crashed and was restarted.")
    start(root)
  end
end)

function M.restart(buf)
  local root = current and current.root_dir or M.root_for(buf)
  stop()
  gave_up, crashes = false, {}
  start(root)
end

---A buffer was read, named or written.
function M.opened(buf)
  if not wanted(buf) then
    return
  elseif M.get() then
    M.attach(buf)
  elseif not gave_up and config.get().autostart then
    start(M.root_for(buf))
  end
end

---Serve the repository of this buffer, unless that would leave work behind.
function M.enter(buf)
  local state, root = require("draftline.state"), repository(buf)
  local idle = not state.status.busy and #state.files == 0
  if M.get() and root and idle and not vim.fs.relpath(current.root_dir, root) then
    stop()
    say.info("Now working in " .. vim.fn.fnamemodify(root, ":~"))
  end
  if not M.get() then
    start(M.root_for(buf))
  end
  M.attach(buf)
end

---Call `action` once the server is up, starting it if need be.
---@param action fun(client: vim.lsp.Client)
function M.ready(action)
  if not M.get() then
    start(M.root_for(api.nvim_get_current_buf()))
  end
  if M.get() and current.initialized and #queued == 0 then
    action(current)
  elseif M.get() then
    table.insert(queued, action)
  end
end

---Send the typing that Neovim still holds back: it does so before any notification.
function M.flush()
  if M.get() then
    current:notify("$/setTrace", { value = current.config.trace or "off" })
    require("draftline.endings").correct(current)
  end
end

---Neovim 0.12 decodes a null as vim.NIL, which is true.
function M.without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      if item == vim.NIL then
        value[key] = nil
      elseif type(item) == "table" then
        M.without_nulls(item)
      end
    end
  end
  return value
end

local function params(name, argument)
  return { command = "draftline." .. name, arguments = { argument } }
end

---Run `draftline.NAME`. A failure is shown to the user.
---@param on_result? fun(result: any)
---@param on_failure? fun()
function M.command(name, argument, on_result, on_failure)
  M.ready(function(client)
    M.flush()
    client:request("workspace/executeCommand", params(name, argument), function(failure, result)
      if failure then
        say.error(failure.message)
        return on_failure and on_failure()
      end
      return on_result and on_result(M.without_nulls(result))
    end)
  end)
end

---For command-line completion, which cannot wait for a callback. Nil if there is no answer.
function M.command_now(name, argument)
  local up = M.get() and current.initialized
  local response = up and current:request_sync("workspace/executeCommand", params(name, argument), 2000)
  return response and M.without_nulls(response.result) or nil
end

return M
