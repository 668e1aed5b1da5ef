---The statusline item and the chat's two bars.
local describe = require("draftline.describe")
local literal = require("draftline.scratch").literal
local state = require("draftline.state")

local M = {}

local CELLS = 10
local FILLS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local ROLES = {
  { "system", "DraftlineContextSystem" },
  { "user", "DraftlineContextUser" },
  { "assistant", "DraftlineContextAssistant" },
  { "tool", "DraftlineContextTool" },
}

local function item(chunk, highlight)
  return highlight and chunk[2] and ("%%#%s#%s%%*"):format(chunk[2], literal(chunk[1])) or literal(chunk[1])
end

local function activity()
  if state.waiting then
    return { "? needs an answer", "DraftlineWarning" }
  elseif state.status.busy then
    local queued = state.status.queued > 0 and (", %d queued"):format(state.status.queued) or ""
    return { "● working" .. queued, "DraftlineAction" }
  end
end

---The context window's use by role. A role's last cell is filled to the height of what is left over.
local function context_bar(highlight, label)
  local context, bar, left = state.status.context, "", CELLS
  for index, role in ipairs(ROLES) do
    local eighths =
      math.min(math.ceil(context[role[1]] / context.window * CELLS * 8), (left - #ROLES + index) * 8)
    local cells = FILLS[8]:rep(math.floor(eighths / 8)) .. (FILLS[eighths % 8] or "")
    bar, left = bar .. item({ cells, role[2] }, highlight), left - math.ceil(eighths / 8)
  end
  return ("%s%s %s"):format(
    bar,
    item({ FILLS[1]:rep(left), "DraftlineContextFree" }, highlight),
    literal(label)
  )
end

---Nil before the first turn.
local function context_label()
  local context = state.status.context
  return context and context.window > 0 and context.label or nil
end

---@param options { highlight?: boolean, context?: boolean }
function M.line(options)
  local parts, hunks = {}, #state.hunk_ids()
  local function add(chunk)
    parts[#parts + 1] = chunk and item(chunk, options.highlight) or nil
  end
  add(activity())
  add(hunks > 0 and { describe.count(hunks, "hunk") })
  add(describe.badge())
  parts[#parts + 1] = options.context and context_label() and context_bar(options.highlight, context_label())
    or nil
  return table.concat(parts, " · ")
end

function M.chat_bar()
  local doing = activity()
  local model = (state.status.model or "") ~= "" and state.status.model or "Draftline"
  return (" %%<%s%%=%s "):format(literal(model), doing and item(doing, true) or "")
end

function M.prompt_bar()
  local label = context_label()
  if label and vim.api.nvim_strwidth(label) + CELLS + 2 > vim.api.nvim_win_get_width(0) then
    label = label:gsub(" tokens", "")
  end
  return label and (" %s%%<"):format(context_bar(true, label)) or " New conversation"
end

return M
