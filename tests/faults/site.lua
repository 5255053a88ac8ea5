-- A run that is set up is a file in fabric/. The job named "slow" waits for the file "go".
local function entry(job)
    return "fabric/" .. job.job_id
end

function slurm_switch_job_start(job)
    assert(io.open(entry(job), "w")):close()
    while job.name == "slow" and not io.open("go") do
        os.execute("sleep 0.01")
    end
    local padding = job.name == "large" and ("x"):rep(3 << 20) or nil
    return slurm.SUCCESS, { vni = job.job_id, padding = padding }
end

function slurm_switch_job_complete(job, jobinfo)
    assert(jobinfo.vni == job.job_id)
    os.remove(entry(job))
    return slurm.SUCCESS
end
