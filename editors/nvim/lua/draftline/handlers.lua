---Routes each message of the server to the module that draws or answers it.
local client = require("draftline.client")

-- Modules load on first use: most editing sessions never ask.
local function route(module, name)
  return function(_, params, context)
    local running = client.get()
    if running and running.id == context.client_id then
      return require("draftline." .. module)[name](client.without_nulls(params)) or vim.NIL
    end
    return vim.NIL
  end
end

return {
  ["draftline/event"] = route("events", "receive"),
  ["draftline/proposal"] = route("show", "proposal"),
  ["draftline/status"] = route("show", "status"),
  ["draftline/prompt"] = route("ask", "send"),
  ["draftline/question"] = route("question", "ask"),
  ["draftline/sync"] = route("files", "sync"),
  ["draftline/save"] = route("files", "save"),
  ["draftline/diagnostics"] = route("peers", "diagnostics"),
  ["draftline/references"] = route("peers", "references"),
  ["workspace/applyEdit"] = route("edit", "apply"),
}
