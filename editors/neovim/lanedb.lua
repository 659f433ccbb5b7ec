-- Adds lanedb to nvim-dap. Load it after that plugin: dofile("PATH/editors/neovim/lanedb.lua")
local dap = require("dap")

dap.adapters.lanedb = { type = "executable", command = "lanedb", args = { "--interpreter=dap" } }

local launch = {
  name = "lanedb: launch",
  type = "lanedb",
  request = "launch",
  program = function()
    return vim.fn.input("Program: ", vim.fn.getcwd() .. "/", "file")
  end,
  cwd = "${workspaceFolder}",
}
local attach = { name = "lanedb: attach", type = "lanedb", request = "attach", pid = require("dap.utils").pick_process }

for _, language in ipairs({ "c", "cpp", "cuda", "opencl" }) do
  dap.configurations[language] = vim.list_extend(dap.configurations[language] or {}, { launch, attach })
end
