---Highlight groups, derived from the colour scheme unless it or the user defines them.
local api = vim.api

local M = {}

local LINKS = {
  DraftlineAddSign = "Added",
  DraftlineDeleteSign = "Removed",
  DraftlineWarning = "DiagnosticWarn",
  DraftlineError = "DiagnosticError",
  DraftlineOk = "DiagnosticOk",
  DraftlineAction = "DiagnosticInfo",
  DraftlineContextSystem = "DiagnosticHint",
  DraftlineContextUser = "DiagnosticOk",
  DraftlineContextAssistant = "DiagnosticWarn",
  DraftlineContextTool = "DiagnosticError",
  DraftlineContextFree = "NonText",
}

local derived = {} ---@type table<string, table>

local function get(name)
  return api.nvim_get_hl(0, { name = name, link = false })
end

local function blend(colour, background, share)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local a, b = math.floor(colour / unit) % 256, math.floor(background / unit) % 256
    mixed = mixed + math.floor(a * share + b * (1 - share)) * unit
  end
  return mixed
end

local function define()
  local dark = vim.o.background == "dark"
  local normal = get("Normal")
  local background = normal.bg or (dark and 0x14161b or 0xffffff)
  local foreground = normal.fg or (dark and 0xe0e2ea or 0x14161b)
  local function tint(colour, share, on_dark, on_light)
    return { bg = blend(colour, background, share), ctermbg = dark and on_dark or on_light }
  end
  -- Only backgrounds, so that syntax colours show through; schemes often give DiffDelete none.
  local green, red, amber = 0x2ea043, 0xf85149, 0xd29922
  for name, value in pairs({
    DraftlineAdd = tint(green, 0.2, 22, 194),
    DraftlineAddWord = tint(green, 0.45, 28, 157),
    DraftlineDelete = tint(red, 0.18, 52, 224),
    DraftlineDeleteWord = tint(red, 0.42, 88, 217),
    DraftlineConflict = tint(amber, 0.2, 58, 230),
    DraftlineAsked = tint(foreground, 0.1, 236, 254),
    -- `nocombine` keeps Markdown's emphasis out of text that is not Markdown.
    DraftlinePlain = { fg = foreground, nocombine = true },
    DraftlineMuted = { fg = get("Comment").fg, ctermfg = 244, nocombine = true },
  }) do
    local now = get(name)
    if vim.tbl_isempty(now) or vim.deep_equal(now, derived[name]) then
      api.nvim_set_hl(0, name, value)
      derived[name] = get(name)
    end
  end
  for name, link in pairs(LINKS) do
    api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

function M.watch()
  local group = api.nvim_create_augroup("draftline.highlights", {})
  api.nvim_create_autocmd("ColorScheme", { group = group, callback = define })
  api.nvim_create_autocmd("OptionSet", { group = group, pattern = "background", callback = define })
  define()
end

return M
