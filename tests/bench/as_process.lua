-- One setup in a plain Lua interpreter. usage: lua5.4 as_process.lua SCRIPT
_G.slurm = { SUCCESS = 0, ERROR = -1 }
dofile(arg[1])
os.exit((slurm_switch_job_start({ job_id = 1, network = "vnis=2,tc=bulk" })))
