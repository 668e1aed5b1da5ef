---:checkhealth draftline
local client = require("draftline.client")
local config = require("draftline.config")
local state = require("draftline.state")

local M = {}

local health = vim.health

local function check_server()
  local cmd = vim.lsp.config.draftline.cmd
  if type(cmd) == "table" and vim.fn.executable(cmd[1]) == 0 then
    return health.error(("Cannot run `%s`."):format(cmd[1]), {
      "Install the server, then run `draftline install nvim`.",
      "Or set the option `cmd`: see :help draftline-options.",
    })
  end
  health.info("Command: " .. (type(cmd) == "table" and table.concat(cmd, " ") or "a function"))
  client.ready(function() end)
  vim.wait(10000, function()
    return not client.get() or state.status.model ~= nil
  end)
  local running = client.get()
  if not (running and running.initialized) then
    return health.error("The server does not start.", "Its errors are in " .. vim.lsp.log.get_filename())
  end
  local version, installed = vim.tbl_get(running, "server_info", "version"), config.installed()
  health.ok(("Server %s is running in %s"):format(version, running.root_dir))
  if installed and installed.version ~= version then
    health.warn(
      ("This plugin came with server %s."):format(installed.version),
      "Run `draftline install nvim`."
    )
  end
  health.info(("Model: %s"):format(state.status.model))
  health.info("`draftline doctor` tests the model, the keys and the sandbox.")
end

function M.check()
  health.start("Plugin")
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("Draftline needs Neovim 0.11 or later.")
  end
  local _, problems = config.get()
  for _, problem in ipairs(problems) do
    health.error(problem)
  end
  if #problems == 0 then
    health.ok("The options are valid.")
  end
  health.start("Server")
  check_server()
end

return M
