---Brings every view up to date with the server.
local state = require("draftline.state")

local M = {}

function M.proposal(proposal)
  local nothing_to_draw = #state.files == 0 and #proposal.files == 0
  state.files, state.check = proposal.files, proposal.check
  if not nothing_to_draw then
    for _, view in ipairs({ "preview", "inline", "diff", "quickfix", "summary" }) do
      require("draftline." .. view).update()
    end
  end
  state.changed()
end

function M.status(status)
  state.status, state.replaying = status, false
  state.changed()
end

---The server has gone, and its conversation with it.
function M.nothing()
  require("draftline.events").receive({ type = "reset" })
  require("draftline.files").reset()
  state.status = {}
  M.proposal({ files = {} })
end

return M
