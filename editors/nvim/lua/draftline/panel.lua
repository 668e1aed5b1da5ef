---The chat and prompt windows. Opening them never moves the cursor.
local api = vim.api
local client = require("draftline.client")
local config = require("draftline.config")
local transcript = require("draftline.transcript")

local M = {}

local PROMPT_HEIGHT = 5
local LOOK = {
  number = false,
  relativenumber = false,
  signcolumn = "no",
  foldcolumn = "0",
  statuscolumn = " ",
  colorcolumn = "",
  cursorline = false,
  foldenable = false,
  list = false,
  spell = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  wrap = true,
  linebreak = true,
  breakindent = true,
  breakindentopt = "list:2",
  smoothscroll = true,
  scrolloff = 0,
  conceallevel = 0, -- a command must be seen whole
  fillchars = "eob: ",
  winfixwidth = true,
  winfixbuf = true,
}

local last_code_window ---@type integer?

local function windows(wanted)
  return vim.tbl_filter(wanted, api.nvim_tabpage_list_wins(0))
end

---@param part? "chat"|"prompt" Either, if nil.
local function panel_windows(part)
  return windows(function(win)
    local found = vim.b[api.nvim_win_get_buf(win)].draftline_panel
    return found ~= nil and found == (part or found)
  end)
end

local function shows_code(win)
  local buf = api.nvim_win_get_buf(win)
  local ours = vim.startswith(api.nvim_buf_get_name(buf), "draftline://")
  return api.nvim_win_get_config(win).relative == ""
    and (vim.bo[buf].buftype == "" or ours and not vim.b[buf].draftline_panel)
end

---The window that the user works in, or did before entering the chat or a list.
function M.code_window()
  local current, candidates = api.nvim_get_current_win(), windows(shows_code)
  return (shows_code(current) or vim.bo.buftype == "") and current
    or vim.list_contains(candidates, last_code_window) and last_code_window
    or candidates[1]
    or current
end

function M.enter_code_window()
  api.nvim_set_current_win(M.code_window())
  if vim.wo.winfixbuf then
    vim.cmd("topleft vnew")
  end
end

function M.is_open()
  return panel_windows("chat")[1] ~= nil
end

function M.follow()
  vim.tbl_map(transcript.follow, panel_windows("chat"))
end

function M.close()
  for _, win in ipairs(panel_windows()) do
    if #api.nvim_list_wins() > 1 then
      api.nvim_win_close(win, true)
    end
  end
end

---Open the `path` or `path:line` under the cursor.
local function follow_link()
  local path, line = vim.fn.expand("<cWORD>"):match("([^%s`'\"*@(%[:,]+%.?[^%s`'\"*)%]:,.]):?(%d*)")
  local root = client.get() and client.get().root_dir or vim.fn.getcwd()
  path = path and (vim.fn.isabsolutepath(path) == 1 and path or vim.fs.joinpath(root, path))
  if path and vim.fn.filereadable(path) == 1 then
    M.enter_code_window()
    vim.cmd("hide edit " .. vim.fn.fnameescape(path))
    if line ~= "" then
      vim.cmd(("normal! %dGzvzz"):format(line))
    end
  end
end

local function adopt(buf, part)
  vim.b[buf].draftline_panel = part
  vim.keymap.set("n", "q", M.close, { buffer = buf, desc = "Close the chat", nowait = true })
  vim.keymap.set("n", "<C-c>", "<Cmd>Draftline cancel<CR>", { buffer = buf, desc = "Stop the agent" })
  if part == "chat" then
    for _, key in ipairs({ "<CR>", "za" }) do
      vim.keymap.set("n", key, function()
        (transcript.action(vim.fn.line(".")) or follow_link)()
      end, { buffer = buf, desc = "Open what is under the cursor" })
    end
    vim.keymap.set("n", "i", "<Cmd>Draftline chat<CR>", { buffer = buf, desc = "Write a prompt" })
  end
end

local function open_part(part, source, placement)
  local buf, created = source.buffer()
  if created then
    adopt(buf, part)
  end
  local win = api.nvim_open_win(buf, false, placement)
  for name, value in pairs(LOOK) do
    vim.wo[win][0][name] = value
  end
  vim.wo[win][0].winbar = ("%%{%%v:lua.require'draftline.status'.%s_bar()%%}"):format(part)
  vim.wo[win][0].statusline = " " .. part
  vim.wo[win][0].winfixheight = part == "prompt"
  return win
end

---@return integer? prompt The prompt's window.
function M.open()
  if vim.fn.getcmdwintype() ~= "" then
    return nil -- no window can open beside the command-line window
  end
  local options, chat = config.get(), panel_windows("chat")[1]
  if not chat then
    M.close()
    local width = math.floor(options.width < 1 and options.width * vim.o.columns or options.width)
    chat = open_part("chat", transcript, { split = options.side, win = -1, width = math.max(width, 20) })
    transcript.follow(chat)
  end
  return panel_windows("prompt")[1]
    or open_part(
      "prompt",
      require("draftline.prompt"),
      { split = "below", win = chat, height = PROMPT_HEIGHT }
    )
end

function M.toggle()
  if M.is_open() then
    M.close()
  else
    M.open()
  end
end

local group = api.nvim_create_augroup("draftline.panel", {})
api.nvim_create_autocmd("WinLeave", {
  group = group,
  callback = function()
    local win = api.nvim_get_current_win()
    last_code_window = shows_code(win) and win or last_code_window
  end,
})
-- Quitting the last other window quits the tab, and quitting half of the panel closes the rest.
api.nvim_create_autocmd("QuitPre", {
  group = group,
  callback = function()
    local splits = windows(function(win)
      return api.nvim_win_get_config(win).relative == ""
    end)
    if vim.b.draftline_panel then
      vim.schedule(M.close)
    elseif #splits - #panel_windows() == 1 and api.nvim_win_get_config(0).relative == "" then
      M.close()
    end
  end,
})

return M
