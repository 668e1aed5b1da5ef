---The user's options, checked against a schema.
local M = {}

---@class draftline.Options
---@field cmd? string[] The server's command line.
---@field autostart? boolean Start with the first file, so that code actions are there.
---@field settings? table<string, any> The server's settings, such as `model`.
---@field side? "left"|"right" Where the chat opens.
---@field width? number Columns, or a share of the screen if below 1.
---@field open_chat? boolean Open the chat when a turn begins.

---What `draftline install nvim` recorded, if it made this copy of the plugin.
---@return { cmd: string[], version: string }?
function M.installed()
  local found, record = pcall(require, "draftline.installed")
  return found and record or nil
end

local function is(kind)
  return function(value)
    return type(value) == kind
  end
end

local schema = {
  cmd = {
    default = (M.installed() or { cmd = { "draftline", "serve" } }).cmd,
    wants = 'a list such as { "draftline", "serve" }',
    valid = function(value)
      return vim.islist(value) and #value > 0 and vim.iter(value):all(is("string"))
    end,
  },
  autostart = { default = true, wants = "true or false", valid = is("boolean") },
  open_chat = { default = true, wants = "true or false", valid = is("boolean") },
  settings = { default = {}, wants = "a table", valid = is("table") },
  side = {
    default = "right",
    wants = '"left" or "right"',
    valid = function(value)
      return value == "left" or value == "right"
    end,
  },
  width = {
    default = 0.38,
    wants = "a number above 0",
    valid = function(value)
      return type(value) == "number" and value > 0
    end,
  },
}

---The options in force, and what is wrong with those that were set aside.
---@return draftline.Options, string[]
function M.get()
  local options, problems, given = {}, {}, vim.g.draftline or {}
  if type(given) ~= "table" then
    given, problems = {}, { "vim.g.draftline must be a table." }
  end
  for name, rule in pairs(schema) do
    options[name] = rule.default
  end
  for name, value in pairs(given) do
    if not schema[name] then
      table.insert(problems, ("There is no option `%s`. See :help draftline-options."):format(name))
    elseif schema[name].valid(value) then
      options[name] = value
    else
      table.insert(problems, ("The option `%s` must be %s."):format(name, schema[name].wants))
    end
  end
  return options, problems
end

return M
