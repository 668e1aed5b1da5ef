---A hunk's new lines as virtual lines: coloured, with changed words marked, and wrapped to the window.
local state = require("draftline.state")

local M = {}

-- Parsing more than this for colour alone would be felt.
local MAX_COLOURED_LINES = 400

---For each line, the syntax group of each byte, if the language has a parser.
---@return table<integer, string>[]
local function syntax(lines, filetype)
  local groups = vim.tbl_map(function()
    return {}
  end, lines)
  local language = vim.treesitter.language.get_lang(filetype)
  local parsable = #lines <= MAX_COLOURED_LINES and language and vim.treesitter.language.add(language)
  local query = parsable and vim.treesitter.query.get(language, "highlights")
  if not query then
    return groups
  end
  local text = table.concat(lines, "\n")
  for id, node in
    query:iter_captures(vim.treesitter.get_string_parser(text, language):parse()[1]:root(), text)
  do
    local name = query.captures[id]
    if not (name:find("^_") or name:find("spell$")) then
      local first, from, last, to = node:range()
      for row = first, math.min(last, #lines - 1) do
        for byte = row == first and from + 1 or 1, row == last and to or #lines[row + 1] do
          groups[row + 1][byte] = ("@%s.%s"):format(name, language)
        end
      end
    end
  end
  return groups
end

---@param hunk draftline.Hunk
---@return table<integer, true>[] for each line, the bytes in changed words
local function changed_bytes(hunk)
  local changed = vim.defaulttable(function()
    return {}
  end)
  for _, word in ipairs(hunk.conflict and {} or hunk.newWords) do
    local line = hunk.new[word[1] + 1]
    for byte = state.byte(line, word[2]) + 1, state.byte(line, word[3]) do
      changed[word[1] + 1][byte] = true
    end
  end
  return changed
end

---@param hunk draftline.Hunk
---@param layout { width: integer, gutter: integer, tabstop: integer, filetype: string }
---@return table[] virt_lines, which start in the window's first column
function M.lines(hunk, layout)
  local base = hunk.conflict and "DraftlineConflict" or "DraftlineAdd"
  local groups, changed, rows = syntax(hunk.new, layout.filetype), changed_bytes(hunk), {}
  local row, used, style

  local function begin(sign)
    local gutter = (sign .. (" "):rep(layout.gutter)):sub(1, layout.gutter)
    row = { { gutter, hunk.conflict and "DraftlineWarning" or "DraftlineAddSign" } }
    used, style = 0, nil
    table.insert(rows, row)
  end
  local function fill()
    table.insert(row, { (" "):rep(layout.width - used), base })
  end

  for index, line in ipairs(hunk.new) do
    begin("+")
    for byte, character in line:gmatch("()(.[\128-\191]*)") do
      local width = 1
      if character == "\t" then
        width = layout.tabstop - used % layout.tabstop
        character = (" "):rep(width)
      elseif not character:find("^[ -~]$") then
        -- Control and invisible characters are spelt out, as in a buffer.
        character = vim.fn.strtrans((character:gsub("%z", "\n")))
        width = vim.api.nvim_strwidth("x" .. character) - 1
      end
      if used + width > layout.width then
        fill()
        begin("")
      end
      local background, group = changed[index][byte] and "DraftlineAddWord" or base, groups[index][byte]
      if style and style[#style] == background and style[#style - 1] == group then
        row[#row][1] = row[#row][1] .. character
      else
        style = group and { group, background } or { background }
        table.insert(row, { character, style })
      end
      used = used + width
    end
    fill()
  end
  return rows
end

return M
