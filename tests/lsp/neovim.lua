-- Plays a user of Neovim for test_neovim.py, with the keys that the manual sets up, and writes down what is seen.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 10), "waited in vain for " .. what)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), "mtx", false)
end

local function lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
end

-- Each diagnostic's code, with the text that Neovim underlines for it.
local function diagnostics(count)
  wait_for(count .. " diagnostics", function() return #vim.diagnostic.get(0) == count end)
  return vim.tbl_map(function(found)
    return { found.code, lines(0)[found.lnum + 1]:sub(found.col + 1, found.end_col), found.message }
  end, vim.diagnostic.get(0))
end

local function changed_by(keys)
  local tick = vim.b.changedtick
  press(keys)
  wait_for(keys, function() return vim.b.changedtick ~= tick end)
end

local function hover()
  press("K")
  wait_for("hover", function() return #vim.api.nvim_list_wins() == 2 end)
  local window = vim.api.nvim_list_wins()[2]
  local text = table.concat(lines(vim.api.nvim_win_get_buf(window)), "\n")
  vim.api.nvim_win_close(window, true)
  return text
end

local function use()
  vim.cmd("edit shift.uir")
  seen.diagnostics = diagnostics(2)
  press("G$")
  seen.hover = hover()
  press("gd")
  wait_for("the definition", function() return vim.fn.line(".") ~= vim.fn.line("$") end)
  seen.definition = vim.api.nvim_win_get_cursor(0)

  vim.ui.input = function(_, answer) answer("%left") end
  changed_by("grn")
  seen.renamed = lines(0)
  press([[Gdd:%s/sub %i 1/sub %i 0/<CR>]])
  seen.mended = diagnostics(0)
  changed_by("grf")
  vim.cmd("write")
  if vim.lsp.inlay_hint then
    local function hints() return vim.lsp.inlay_hint.get({ bufnr = 0 }) end
    wait_for("hints", function() return #hints() > 3 and hints()[4].inlay_hint.label:find("%[0, 3%].* in") end)
    seen.hint = hints()[4].inlay_hint.label
  end

  vim.cmd("edit rows.sched")
  seen.schedule = diagnostics(1)
  seen.clients = #(vim.lsp.get_clients or vim.lsp.get_active_clients)()
end

vim.schedule(function()
  local fine, problem = xpcall(use, debug.traceback)
  seen.problem = not fine and problem or nil
  vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
  vim.cmd("qall!")
end)
