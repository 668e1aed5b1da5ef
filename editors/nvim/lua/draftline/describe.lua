---Words for hunks and the proposal, shared by every view.
local state = require("draftline.state")

local M = {}

function M.count(number, noun)
  return ("%d %s%s"):format(number, noun, number == 1 and "" or "s")
end

---What a hunk's lines do not show. Nil for a plain edit.
---@param hunk draftline.Hunk
---@return string?
function M.remark(hunk)
  if hunk.conflict then
    return "conflict: redo or reject"
  elseif hunk.confirm then
    return "deleted by a command: accept it on its own"
  end
  return ({ create = "new file", delete = "delete this file" })[hunk.kind]
    or hunk.to and "rename to " .. hunk.to.name
end

---@param hunk draftline.Hunk
function M.hunk(hunk)
  return M.remark(hunk)
    or ("+%d -%d  %s"):format(#hunk.new, #hunk.old, vim.trim(hunk.new[1] or hunk.old[1] or ""))
end

local BADGES = {
  passed = { "✓", "DraftlineOk" },
  failed = { "✗", "DraftlineError" },
  already_failing = { "!", "DraftlineWarning" },
  untrusted = { "!", "DraftlineWarning" },
  running = { "…", "DraftlineAction" },
  not_run = { "○", "DraftlineMuted" },
}

---@return { [1]: string, [2]: string }? badge its text and highlight group
function M.badge()
  local check = state.check
  if check and #state.files > 0 then
    local mark, group = unpack(check.stale and BADGES.not_run or BADGES[check.state])
    return { mark .. " " .. check.label, group }
  end
end

return M
