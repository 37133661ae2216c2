-- Starts uirc's language server in Neovim. Copy this into ~/.config/nvim/plugin/.
vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = { "*.uir", "*.sched" },
  callback = function(file)
    vim.bo[file.buf].filetype = file.match:match("%.sched$") and "uir-schedule" or "uir"
  end,
})

local uirc_client
vim.api.nvim_create_autocmd("FileType", {
  pattern = { "uir", "uir-schedule" },
  callback = function(file)
    local config = { name = "uirc", cmd = { "uirc", "lsp" } }
    if vim.lsp.start then
      vim.lsp.start(config, { reuse_client = function(client) return client.name == "uirc" end })
    else -- Neovim 0.7
      uirc_client = uirc_client or vim.lsp.start_client(config)
      if uirc_client then vim.lsp.buf_attach_client(file.buf, uirc_client) end
    end
    if vim.lsp.inlay_hint then vim.lsp.inlay_hint.enable(true, { bufnr = file.buf }) end
    vim.bo[file.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
    vim.bo[file.buf].commentstring = "# %s"
    for keys, action in pairs({
      K = vim.lsp.buf.hover,
      gd = vim.lsp.buf.definition,
      grr = vim.lsp.buf.references,
      grn = vim.lsp.buf.rename,
      grf = vim.lsp.buf.format or vim.lsp.buf.formatting,
      gl = vim.diagnostic.open_float,
    }) do
      vim.keymap.set("n", keys, function() action() end, { buffer = file.buf })
    end
  end,
})
