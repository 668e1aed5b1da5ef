local client = require("draftline.client")
local options = require("draftline.config").get()

local function relay(command)
  client.command(command.command:match("%.(.*)"), command.arguments and command.arguments[1])
end

---@type vim.lsp.Config
return {
  cmd = options.cmd,
  init_options = {
    plugin = { name = "nvim", protocol = 1 },
    settings = next(options.settings) and options.settings or nil,
  },
  handlers = require("draftline.handlers"),
  -- Code actions take the same path as :Draftline.
  commands = {
    ["draftline.ask"] = function(command)
      require("draftline.ask").send(command.arguments[1])
    end,
    ["draftline.accept"] = function(command)
      require("draftline.review").apply(command.arguments and command.arguments[1])
    end,
    ["draftline.redo"] = function(command)
      require("draftline.review").redo_hunk(command.arguments[1].hunk)
    end,
    ["draftline.showDiff"] = function()
      require("draftline.review").diff()
    end,
    ["draftline.reject"] = relay,
  },
  root_dir = function(buf, on_dir)
    on_dir(client.root_for(buf))
  end,
  reuse_client = function(running)
    return running.name == "draftline" and not running:is_stopped()
  end,
  on_init = client.on_init,
  on_attach = require("draftline.endings").note,
  on_exit = client.on_exit,
}
