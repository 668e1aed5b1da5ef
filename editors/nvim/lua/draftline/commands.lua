---The subcommands of :Draftline.
local ask = require("draftline.ask")
local client = require("draftline.client")
local panel = require("draftline.panel")
local pickers = require("draftline.pickers")
local prompt = require("draftline.prompt")
local question = require("draftline.question")
local review = require("draftline.review")
local say = require("draftline.say")
local state = require("draftline.state")

local M = {}

---@class draftline.Call
---@field text? string What follows the subcommand.
---@field words table<string, true> The same, for a subcommand that takes fixed words.
---@field rows? draftline.Rows

---@class draftline.Subcommand
---@field run fun(call: draftline.Call)
---@field words? string[] The fixed words that it takes.
---@field text? fun(lead: string): string[] It takes free text, which this completes.

local function mentions(lead)
  return vim.startswith(lead, "@") and ask.complete_line(lead) or {}
end

local function starting(lead, items)
  return vim.tbl_filter(function(item)
    return vim.startswith(item:lower(), lead:lower())
  end, items)
end

local function plain(action, ...)
  local arguments = { ... }
  return {
    run = function()
      action(unpack(arguments))
    end,
  }
end

local function with_text(action, complete)
  return {
    text = complete,
    run = function(call)
      action(call.text, call.rows)
    end,
  }
end

local function asking(read_only)
  return with_text(function(text, rows)
    ask.send(vim.tbl_extend("force", ask.here(rows), { prompt = text, readOnly = read_only }))
  end, mentions)
end

local function scope(call)
  return call.words.all and "all" or call.words.file and "file" or "hunk"
end

local function resend(text)
  if not state.last_prompt then
    say.info("There is no prompt to resend.")
  elseif text then
    ask.send(vim.tbl_extend("force", ask.here(), { prompt = text, resend = true }))
  else
    prompt.focus({ resend = true }, state.last_prompt)
  end
end

local function input(text)
  local function send(line)
    return line and client.command("input", { text = line .. "\n" })
  end
  if text then
    send(text)
  else
    vim.ui.input({ prompt = "Input for the command: " }, send)
  end
end

---@type table<string, draftline.Subcommand>
M.subcommands = {
  ask = asking(nil),
  plan = asking(true),
  chat = {
    run = function(call)
      prompt.focus(call.rows and ask.here(call.rows) or {})
    end,
  },
  toggle = plain(panel.toggle),
  resend = with_text(resend, mentions),
  image = with_text(function(path)
    ask.attach_image(path and vim.fs.abspath(vim.fs.normalize((path:gsub("\\ ", " ")))))
  end, function(lead)
    return vim.fn.getcompletion(lead, "file")
  end),
  cancel = plain(client.command, "cancel"),
  answer = with_text(question.answer, function(lead)
    return starting(lead, question.choices())
  end),
  input = with_text(input, mentions),
  eof = plain(client.command, "input"),

  accept = {
    words = { "file", "all", "save" },
    run = function(call)
      review.accept(scope(call), call.rows, call.words.save)
    end,
  },
  reject = {
    words = { "file", "all" },
    run = function(call)
      review.reject(scope(call), call.rows)
    end,
  },
  redo = with_text(review.redo, mentions),
  next = plain(review.move, 1),
  prev = plain(review.move, -1),
  review = plain(review.walk),
  list = plain(review.list),
  diff = plain(review.diff),
  check = plain(client.command, "check"),
  revert = plain(client.command, "revert"),

  new = plain(client.command, "new"),
  history = plain(pickers.history),
  export = {
    words = { "markdown", "jsonl" },
    run = function(call)
      pickers.export(call.words.jsonl and "jsonl" or "markdown")
    end,
  },
  model = with_text(pickers.model, function(lead)
    return starting(
      lead,
      vim.tbl_map(function(model)
        return model.name
      end, client.command_now("models") or {})
    )
  end),
  approvals = plain(pickers.approvals),
  restart = plain(function()
    client.restart(vim.api.nvim_win_get_buf(panel.code_window()))
  end),
}

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name, text = vim.trim(command.args):match("^(%S*)%s*(.*)$")
  local subcommand = M.subcommands[name == "" and "chat" or name]
  if not subcommand then
    return say.error(
      ("There is no subcommand `%s`. To ask, use :Draftline ask %s"):format(name, command.args)
    )
  end
  local call = { text = text ~= "" and text or nil, words = {} }
  call.rows = command.range > 0 and { command.line1, command.line2 } or nil
  for word in (subcommand.text and "" or text):gmatch("%S+") do
    if not vim.list_contains(subcommand.words or {}, word) then
      local takes = subcommand.words and table.concat(subcommand.words, ", ") or "no argument"
      return say.error(("`%s` takes %s, not `%s`."):format(name, takes, word))
    end
    call.words[word] = true
  end
  require("draftline.highlights").watch()
  subcommand.run(call)
end

---@param line string The command line up to the cursor.
function M.complete(lead, line)
  local name = line:match("D%a*%s+(%S+)%s")
  if not name then
    return starting(lead, vim.fn.sort(vim.tbl_keys(M.subcommands)))
  end
  local subcommand = M.subcommands[name] or {}
  return subcommand.text and subcommand.text(lead) or starting(lead, subcommand.words or {})
end

return M
