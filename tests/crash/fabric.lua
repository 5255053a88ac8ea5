-- A mock fabric: a run that is set up is a file in fabric/. Each call appends its steps to
-- "events" as "SLUID CALL STEP". Some calls leave the work to a program, which can outlive them.
local folder = os.getenv("CRASH_FOLDER")
local call = ("%016x"):format(math.random(0))

local function record(job, step)
    local events <close> = assert(io.open(folder .. "/events", "a"))
    events:write(("%s %s %s\n"):format(job.sluid, call, step))
end

local function change(job, command, in_lua)
    local entry = folder .. "/fabric/" .. job.sluid
    if math.random(3) == 1 then
        assert(os.execute(("sleep 0.0%d && %s '%s' && echo %s %s work >>'%s/events'"):format(
            math.random(3), command, entry, job.sluid, call, folder)))
    else
        in_lua(entry)
    end
    record(job, "end")
end

function slurm_switch_job_start(job)
    record(job, "begin")
    if math.random(20) == 1 then
        record(job, "end")
        return slurm.ERROR, "the fabric is full"
    end
    change(job, "touch", function(entry) assert(io.open(entry, "w")):close() end)
    return slurm.SUCCESS, { run = job.sluid }
end

function slurm_switch_job_complete(job, jobinfo)
    record(job, "begin")
    if jobinfo and jobinfo.run ~= job.sluid then
        record(job, "foreign-jobinfo")
    end
    if math.random(10) == 1 then
        record(job, "end")
        return slurm.EAGAIN
    end
    change(job, "rm -f", os.remove)
    return slurm.SUCCESS
end

function slurm_switch_block_job_complete()
    return os.getenv("CRASH_BLOCKS") == "1"
end
