local configuration = dofile("share/luacheckrc")
configuration.max_line_length = 100
configuration.files = { ["share/luals"] = { globals = { "slurm", "sluarun" } } }
return configuration
