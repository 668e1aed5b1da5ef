---Draws hunks in the user's buffers: old lines red, new lines green below them.
local api = vim.api
local describe = require("draftline.describe")
local files = require("draftline.files")
local state = require("draftline.state")
local virtual = require("draftline.virtual")

local M = {}

local namespace = api.nvim_create_namespace("draftline.hunks")

-- By buffer and hunk id. The first mark is the anchor, which follows the user's typing.
local drawn = {} ---@type table<integer, table<integer, { marks: integer[], look: string }>>
local layouts = {} ---@type table<integer, table> what each buffer was last drawn for

local function layout_of(buf)
  local layout = { width = vim.o.columns, gutter = 0 }
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    if info.width - info.textoff <= layout.width then
      layout = { width = math.max(info.width - info.textoff, 8), gutter = info.textoff }
    end
  end
  layout.tabstop, layout.filetype = vim.bo[buf].tabstop, vim.bo[buf].filetype
  return layout
end

---The rows, from 0, that carry a hunk. An insertion hangs below the line before it.
---@param hunk draftline.Hunk
local function rows_of(hunk, count)
  local first = hunk["end"] > hunk.start and hunk.start or math.max(hunk.start - 1, 0)
  return math.min(first, count - 1), math.min(math.max(hunk["end"] - 1, first), count - 1)
end

---@param hunk draftline.Hunk
---@return integer[] marks
local function draw(buf, hunk, warning, layout)
  local marks, count = {}, api.nvim_buf_line_count(buf)
  local function mark(row, column, options)
    options.strict = false
    table.insert(marks, api.nvim_buf_set_extmark(buf, namespace, row, column, options))
  end
  local first, last = rows_of(hunk, count)
  local removes = hunk["end"] > hunk.start or hunk.kind == "delete"
  local notes = { describe.remark(hunk) }
  vim.list_extend(notes, warning ~= "" and { warning } or {})
  mark(first, 0, {
    virt_text = notes[1] and { { " ◂ " .. table.concat(notes, " · "), "DraftlineWarning" } },
    hl_mode = "combine",
  })
  if removes then
    last = hunk.kind == "delete" and count - 1 or last
    mark(first, 0, {
      end_row = last + 1,
      end_col = 0,
      hl_group = hunk.conflict and "DraftlineConflict" or "DraftlineDelete",
      hl_eol = true,
      priority = 150,
    })
    mark(first, 0, {
      end_row = last,
      sign_text = hunk.conflict and "!" or "-",
      sign_hl_group = hunk.conflict and "DraftlineWarning" or "DraftlineDeleteSign",
    })
  end
  for _, word in ipairs(hunk.conflict and {} or hunk.oldWords) do
    local line = hunk.old[word[1] + 1]
    mark(first + word[1], state.byte(line, word[2]), {
      end_col = state.byte(line, word[3]),
      hl_group = "DraftlineDeleteWord",
      priority = 151,
    })
  end
  if #hunk.new > 0 then
    mark(last, 0, {
      virt_lines = virtual.lines(hunk, layout),
      virt_lines_above = hunk["end"] == 0,
      virt_lines_leftcol = true,
    })
  end
  return marks
end

---Lines above the first are off screen until the window scrolls up to them.
function M.reveal_top(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    api.nvim_win_call(win, function()
      if vim.fn.line("w0") == 1 then
        local fill = api.nvim_win_text_height(win, { start_row = 0, end_row = 0 }).fill
        vim.fn.winrestview({ topfill = math.min(fill, api.nvim_win_get_height(win) - 2) })
      end
    end)
  end
end

local function anchor_row(buf, entry)
  return api.nvim_buf_get_extmark_by_id(buf, namespace, entry.marks[1], {})[1]
end

---Redraws only the hunks that differ, since a proposal arrives after every burst of typing.
---@param file draftline.File
local function update_buffer(buf, file)
  local before, now = drawn[buf] or {}, {}
  local layout, count = layout_of(buf), api.nvim_buf_line_count(buf)
  -- If the user has typed on, the marks know better than the server where the hunks are.
  local behind = file.version ~= vim.lsp.util.buf_versions[buf]
  local shape = table.concat({ layout.width, layout.gutter, layout.tabstop, layout.filetype }, " ")
  for _, hunk in ipairs(file.hunks) do
    local entry = before[hunk.id]
    local look = ("%s %s %s %d"):format(shape, hunk.kind, hunk.conflict, hunk["end"] - hunk.start)
    if entry and (behind or entry.look == look and anchor_row(buf, entry) == rows_of(hunk, count)) then
      now[hunk.id], before[hunk.id] = entry, nil
    else
      now[hunk.id] = { marks = draw(buf, hunk, file.warning, layout), look = look }
      now[hunk.id].at_top = hunk["end"] == 0 and #hunk.new > 0
    end
  end
  for _, entry in pairs(before) do
    for _, id in ipairs(entry.marks) do
      api.nvim_buf_del_extmark(buf, namespace, id)
    end
  end
  for _, entry in pairs(now) do
    if entry.at_top then
      entry.at_top = nil
      M.reveal_top(buf)
    end
  end
  drawn[buf] = now
  layouts[buf] = layout
end

local function clear(buf)
  drawn[buf], layouts[buf] = nil, nil
  if api.nvim_buf_is_valid(buf) then
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
end

function M.update()
  local attached, wanted = files.attached(), {}
  for _, file in ipairs(state.files) do
    local buf = attached[file.uri]
    if buf then
      wanted[buf] = true
      update_buffer(buf, file)
    end
  end
  for buf in pairs(drawn) do
    if not wanted[buf] then
      clear(buf)
    end
  end
end

---Where the file's hunks stand in its buffer at this moment.
---@param file draftline.File
---@return draftline.Span[]
function M.spans(buf, file)
  local count = api.nvim_buf_line_count(buf)
  return vim.tbl_map(function(hunk)
    local first, last = rows_of(hunk, count)
    local entry = drawn[buf] and drawn[buf][hunk.id]
    local shift = (entry and anchor_row(buf, entry) or first) - first
    return { hunk = hunk, first = first + shift + 1, last = last + shift + 1 }
  end, file.hunks)
end

local update_soon = vim.schedule_wrap(M.update)

-- No event tells of a gutter that grew, as it does for the first sign, so look after each redraw.
api.nvim_set_decoration_provider(namespace, {
  on_end = function()
    for buf, layout in pairs(layouts) do
      if api.nvim_buf_is_loaded(buf) and not vim.deep_equal(layout, layout_of(buf)) then
        layouts[buf] = nil
        update_soon()
      end
    end
  end,
})

api.nvim_create_autocmd("BufReadPost", {
  group = api.nvim_create_augroup("draftline.inline", {}),
  callback = function(event)
    clear(event.buf)
    update_soon()
  end,
})

return M
