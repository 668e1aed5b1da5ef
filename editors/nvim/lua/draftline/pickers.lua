---History, models and remembered approvals, through vim.ui.
local api = vim.api
local client = require("draftline.client")
local describe = require("draftline.describe")
local panel = require("draftline.panel")
local say = require("draftline.say")
local state = require("draftline.state")

local M = {}

local function pick(items, prompt, format, on_pick)
  vim.ui.select(items, { prompt = prompt, format_item = format }, function(item)
    return item and on_pick(item)
  end)
end

---Open a conversation as text in a new buffer, for the user to save where they like.
---@param format "markdown"|"jsonl"
function M.export(format, id)
  client.command("export", { format = format, id = id }, function(text)
    vim.cmd.tabnew()
    api.nvim_buf_set_lines(0, 0, -1, true, vim.split(text:gsub("\n$", ""), "\n"))
    vim.bo.modeline, vim.bo.filetype = false, format
  end)
end

local function conversation_label(item)
  local pending = item.pending > 0 and (" (%s pending)"):format(describe.count(item.pending, "hunk")) or ""
  return ("%s  %s%s"):format(
    os.date("%Y-%m-%d %H:%M", math.floor(item.updated)),
    item.title:gsub("%s+", " "),
    pending
  )
end

function M.history()
  client.enter(api.nvim_win_get_buf(panel.code_window()))
  client.command("history", nil, function(conversations)
    if #conversations == 0 then
      return say.info("This project has no conversations yet.")
    end
    pick(conversations, "Conversations", conversation_label, function(item)
      local actions = { "Resume", "Export as Markdown", "Export as JSON Lines", "Delete" }
      pick(actions, conversation_label(item), tostring, function(action)
        if action == "Resume" then
          client.command("resume", { id = item.id }, panel.open)
        elseif action == "Delete" then
          client.command("forget", { id = item.id }, function()
            say.info("The conversation is deleted.")
          end)
        else
          M.export(action == "Export as Markdown" and "markdown" or "jsonl", item.id)
        end
      end)
    end)
  end)
end

local function model_label(model)
  return not model.name and "Another…"
    or model.name == state.status.model and model.name .. " (in use)"
    or not model.ready and model.keyName and ("%s (needs %s)"):format(model.name, model.keyName)
    or model.name
end

---@param name? string Without one, the user picks.
function M.model(name)
  if name then
    return client.command("useModel", { model = name }, function()
      say.info("The next turn uses " .. name .. ".")
    end)
  end
  client.command("models", nil, function(models)
    pick(vim.list_extend(models, { {} }), "Model", model_label, function(model)
      if model.name then
        return M.model(model.name)
      end
      vim.ui.input({ prompt = "Model (provider/name): " }, function(typed)
        return typed and vim.trim(typed) ~= "" and M.model(vim.trim(typed))
      end)
    end)
  end)
end

local function grant_label(grant)
  return ("%s: %s"):format(grant.kind, grant.subject:gsub("\n", " ⏎ "))
end

function M.approvals()
  client.command("grants", nil, function(grants)
    if #grants == 0 then
      return say.info("No approvals are remembered in this project.")
    end
    pick(grants, "Pick an approval to revoke", grant_label, function(grant)
      client.command("revoke", { id = grant.id }, function()
        say.info("Revoked " .. grant_label(grant))
      end)
    end)
  end)
end

return M
