---The buffer in which the user writes prompts of several lines.
local api = vim.api
local ask = require("draftline.ask")
local client = require("draftline.client")
local describe = require("draftline.describe")
local panel = require("draftline.panel")
local scratch = require("draftline.scratch")
local state = require("draftline.state")

local M = {}

local namespace = api.nvim_create_namespace("draftline.prompt")
local buf ---@type integer?
-- What the next prompt carries beside its text: a selection, or `resend`.
local carried = {} ---@type table

local function text()
  return table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
end

local function set_text(new)
  api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(new, "\n"))
end

local function show_hint()
  if not (buf and api.nvim_buf_is_loaded(buf)) then
    return
  end
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local notes =
    { carried.resend and "replaces the last turn" or carried.range and "with the selection" or nil }
  vim.list_extend(notes, ask.images[1] and { describe.count(#ask.images, "image") } or {})
  local hint = state.waiting and "<CR> to answer the question"
    or state.reading and "Input for the command; <C-d> ends it"
    or "Ask… <C-s> sends, @ mentions"
  api.nvim_buf_set_extmark(buf, namespace, 0, 0, {
    virt_text = text() == "" and { { hint, "DraftlineMuted" } } or nil,
    virt_text_pos = "overlay",
  })
  if notes[1] then
    api.nvim_buf_set_extmark(buf, namespace, api.nvim_buf_line_count(buf) - 1, 0, {
      virt_lines = { { { table.concat(notes, ", "), "DraftlineAction" } } },
    })
  end
end

local function submit()
  local typed, params = text(), carried
  if state.reading then
    set_text("")
    client.command("input", { text = typed .. "\n" })
  elseif vim.trim(typed) ~= "" then
    carried = {}
    set_text("")
    ask.send(
      vim.tbl_extend("force", params.uri and {} or ask.here(), params, { prompt = vim.trim(typed) }),
      function()
        if text() == "" then
          carried = params
          set_text(typed)
        end
      end
    )
  elseif state.waiting then
    vim.cmd.stopinsert()
    require("draftline.question").answer()
  end
  show_hint()
end

---The mention that ends at the cursor, and the column at which it starts.
local function mention()
  local before = api.nvim_get_current_line():sub(1, api.nvim_win_get_cursor(0)[2])
  local start, prefix = (" " .. before):match("%s()(@%S*)$")
  return prefix, start and start - 1
end

local function complete()
  local prefix = mention()
  -- Moving through the menu changes the text too.
  if not prefix or vim.fn.complete_info({ "selected" }).selected >= 0 then
    return
  end
  client.command("complete", { prefix = prefix }, function(items)
    if api.nvim_get_current_buf() == buf and vim.fn.mode() == "i" then
      local now, start = mention()
      if now == prefix and not vim.deep_equal(items, { prefix }) then
        vim.fn.complete(start, items)
      end
    end
  end)
end

---@return integer buf, boolean created
function M.buffer()
  if buf and api.nvim_buf_is_loaded(buf) then
    return buf, false
  end
  buf = scratch.create("prompt", "draftline-prompt")
  vim.bo[buf].modifiable, vim.bo[buf].undolevels = true, 1000
  vim.bo[buf].completeopt = "menuone,noselect"
  vim.b[buf].completion = false -- blink.cmp's switch: one menu is enough
  vim.keymap.set("n", "<CR>", submit, { buffer = buf, desc = "Send the prompt" })
  vim.keymap.set({ "n", "i" }, "<C-s>", submit, { buffer = buf, desc = "Send the prompt" })
  vim.keymap.set({ "n", "i" }, "<C-d>", function()
    return state.reading and "<Cmd>Draftline eof<CR>" or "<C-d>"
  end, { buffer = buf, expr = true, desc = "End the command's input" })
  local group = api.nvim_create_augroup("draftline.prompt", {})
  local typed
  api.nvim_create_autocmd({ "TextChanged", "TextChangedI", "TextChangedP" }, {
    group = group,
    buffer = buf,
    callback = function(event)
      show_hint()
      -- Opening the menu fires TextChangedP with the same text.
      if event.event ~= "TextChanged" and typed ~= text() then
        complete()
      end
      typed = text()
    end,
  })
  api.nvim_create_autocmd("User", { group = group, pattern = "DraftlineUpdate", callback = show_hint })
  show_hint()
  return buf, true
end

---Put the cursor in the prompt.
---@param params table What the next `draftline.ask` carries.
---@param draft? string Text to start from.
function M.focus(params, draft)
  client.enter(api.nvim_win_get_buf(panel.code_window()))
  local win = panel.open()
  if not win then
    return
  end
  api.nvim_set_current_win(win)
  carried = params
  if draft then
    set_text(draft)
  end
  show_hint()
  api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(buf), 0 })
  vim.cmd.startinsert({ bang = true })
end

return M
