---The statusline item and the chat's two bars.
local describe = require("draftline.describe")
local literal = require("draftline.scratch").literal
local state = require("draftline.state")

local M = {}

local CELLS = 10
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

---The window's use by role. Any role that is there gets a cell.
local function context_bar(highlight)
  local context, bar, left = state.status.context, "", CELLS
  if not context then
    return nil
  end
  for index, role in ipairs(ROLES) do
    local tokens = context[role[1]]
    local share = (context.window or 0) > 0 and tokens / context.window or 0
    local cells = tokens > 0 and math.max(math.floor(share * CELLS + 0.5), 1) or 0
    cells = math.min(cells, left - (#ROLES - index))
    bar, left = bar .. item({ ("━"):rep(cells), role[2] }, highlight), left - cells
  end
  return bar
    .. item({ ("─"):rep(left), "DraftlineContextFree" }, highlight)
    .. " %<"
    .. literal(context.label)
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
  parts[#parts + 1] = options.context and context_bar(options.highlight) or nil
  return table.concat(parts, " · ")
end

function M.chat_bar()
  local doing = activity()
  local model = (state.status.model or "") ~= "" and state.status.model or "Draftline"
  return (" %%<%s%%=%s "):format(literal(model), doing and item(doing, true) or "")
end

function M.prompt_bar()
  return " " .. (context_bar(true) or "")
end

return M
