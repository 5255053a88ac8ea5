-- Mostly behaves. The job's id chooses how it does not.
local function misbehave(turn)
    if turn % 50 == 1 then
        error("a fault of the script's")
    elseif turn % 50 == 2 then
        print(("output\n"):rep(20))
        io.stderr:write(("\xff"):rep(5000))
        slurm.log_info("turn %d", turn)
    elseif turn % 100 == 3 then
        os.exit(3)
    elseif turn % 500 == 4 then
        os.execute("kill -SEGV $PPID")
    elseif turn % 500 == 5 then
        os.execute("setsid sleep 100 &")
    elseif turn % 500 == 6 then
        local _ = ("x"):rep(1 << 30)
    elseif turn % 10000 == 707 then
        os.execute("sleep 100")
    end
end

function slurm_switch_job_start(job)
    misbehave(job.job_id)
    return slurm.SUCCESS, { vni = job.job_id, nodes = job.nodes }
end

function slurm_switch_job_complete(job)
    if job.job_id % 50 == 10 and sluarun.attempt == 1 then
        return slurm.EAGAIN
    end
    if job.comment ~= "mended" then
        misbehave(job.job_id + 25)
    end
    return slurm.SUCCESS
end

function slurm_switch_step_preinit(step)
    misbehave(step.job_id // 20)
    return slurm.SUCCESS
end

function slurm_switch_step_postfini()
    return slurm.SUCCESS
end

function slurm_switch_block_job_complete()
    return true
end
