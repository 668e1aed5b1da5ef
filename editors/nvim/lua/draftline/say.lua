---Messages to the user.
local function at(level)
  return function(text)
    vim.notify("Draftline: " .. text, level)
  end
end

local levels = vim.log.levels

return {
  info = at(levels.INFO),
  warning = at(levels.WARN),
  -- Scheduled: inside a command, Neovim would turn an error message into a stack trace.
  error = vim.schedule_wrap(at(levels.ERROR)),
}
