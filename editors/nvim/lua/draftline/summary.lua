---The foot of the chat: the proposal's files and its check, or a first hint.
local describe = require("draftline.describe")
local state = require("draftline.state")

local M = {}

local MAX_FILES = 8

local HINTS = {
  "Ask for a change. Nothing is",
  "applied until you accept it.",
  "",
  "@      mention a file or symbol",
  "<CR>   open what is under the cursor",
  "<C-c>  stop the agent",
  "q      close the chat",
}

local function command(words)
  return function()
    vim.cmd("Draftline " .. words)
  end
end

---@param file draftline.File
---@return draftline.Row
local function file_row(file)
  local added, removed, remark = 0, 0, nil
  for _, hunk in ipairs(file.hunks) do
    added, removed, remark = added + #hunk.new, removed + #hunk.old, remark or describe.remark(hunk)
  end
  return {
    { "  " .. file.name },
    { added > 0 and " +" .. added or "", "DraftlineAddSign" },
    { removed > 0 and " -" .. removed or "", "DraftlineDeleteSign" },
    { remark and "  " .. remark or "", "DraftlineMuted" },
    { file.warning ~= "" and "  " .. file.warning or "", "DraftlineWarning" },
    action = function()
      local now = state.file(file.uri)
      return now and require("draftline.review").visit(now, now.hunks[1].id)
    end,
  }
end

---@return draftline.Row[]
function M.render()
  if #state.files == 0 then
    return vim.tbl_map(function(hint)
      return { { hint, "DraftlineMuted" } }
    end, require("draftline.transcript").is_empty() and HINTS or {})
  end
  local title = ("%s in %s"):format(
    describe.count(#state.hunk_ids(), "hunk"),
    describe.count(#state.files, "file")
  )
  local rows = { { { title, "Title" }, action = command("review") } }
  vim.list_extend(rows, vim.tbl_map(file_row, vim.list_slice(state.files, 1, MAX_FILES)))
  if #state.files > MAX_FILES then
    local more = ("  and %d more"):format(#state.files - MAX_FILES)
    table.insert(rows, { { more, "DraftlineMuted" }, action = command("list") })
  end
  local badge = describe.badge()
  if badge then
    table.insert(rows, { { "  " }, badge, action = command("check") })
  end
  table.insert(
    rows,
    { { "  :Draftline next, accept, reject, diff", "DraftlineMuted" }, action = command("review") }
  )
  return rows
end

function M.update()
  local transcript = require("draftline.transcript")
  transcript.touch(transcript.footer)
end

return M
