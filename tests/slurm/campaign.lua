-- The campaign's switch.lua. It only takes its time and writes the ledger, which the test judges.
-- Each setup has a token of its own, even if Slurm gives two starts the same sluid.
local function note(...)
    local ledger <close> = assert(io.open(os.getenv("FABRIC") .. "/ledger", "a"))
    ledger:write(table.concat({ ... }, " ") .. "\n")
end

local function dawdle(longest)
    os.execute(("sleep %.3f"):format(math.random() * longest))
end

local function entry_of(job) return os.getenv("FABRIC") .. "/entries/" .. job.sluid end

function slurm_switch_job_start(job)
    local token = tostring(math.random(1 << 60))
    note("setup", job.job_id, job.nodes, job.sluid, token)
    assert(io.open(entry_of(job), "w")):close()
    dawdle(0.4)
    return slurm.SUCCESS, { token = token }
end

function slurm_switch_job_complete(job)
    dawdle(1)
    os.remove(entry_of(job))
    note("torn-down", job.job_id, job.nodes, job.sluid)
    return slurm.SUCCESS
end

function slurm_switch_block_job_complete() return true end
function slurm_switch_setup_special_steps() return true end
function slurm_switch_step_init(_, info) return slurm.SUCCESS, { TOKEN = info.token } end
