---Messages to the user.
local function at(level)
  return function(text)
    vim.notify("Draftline: " .. text, level)
  end
end

local levels = vim.log.levels

---For news that may arrive while the user types: a second line would make Neovim wait for a key.
---@param level "info"|"warning"|"error"
local function aside(text, level)
  local line, room = text:gsub("%s+", " "), vim.v.echospace - #"Draftline: …"
  local clipped = vim.fn.matchstr(line, ("^.*\\%%<%dv"):format(math.max(room, 20)))
  at(level == "info" and levels.INFO or levels.WARN)(clipped .. (clipped == line and "" or "…"))
end

return {
  aside = aside,
  info = at(levels.INFO),
  warning = at(levels.WARN),
  -- Scheduled: inside a command, Neovim would turn an error message into a stack trace.
  error = vim.schedule_wrap(at(levels.ERROR)),
}
