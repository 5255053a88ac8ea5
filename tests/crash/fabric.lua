-- A mock fabric: a run that is set up is a file in fabric/. Each call appends its steps to
-- "events" as "SLUID CALL STEP". Some calls leave the work to a program, which can outlive them.
-- Each run also leases a number, and writes its sluid into the file numbers/NUMBER meanwhile.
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

local function holder_of(number)
    local file <close> = io.open(folder .. "/numbers/" .. number)
    return file and file:read("l")
end

function slurm_switch_job_start(job)
    local number = sluarun.lease("number", 1, 8)
    if job.network == "audit" then return slurm.SUCCESS, number end
    if not number then return sluarun.LATER end
    record(job, "begin")
    if (holder_of(number) or job.sluid) ~= job.sluid then record(job, "shared-number") end
    if math.random(20) == 1 then
        record(job, "end")
        return slurm.ERROR, "the fabric is full"
    end
    assert(io.open(folder .. "/numbers/" .. number, "w")):write(job.sluid):close()
    change(job, "touch", function(entry) assert(io.open(entry, "w")):close() end)
    return slurm.SUCCESS, { run = job.sluid, number = number }
end

function slurm_switch_job_complete(job, jobinfo)
    record(job, "begin")
    local number = sluarun.leased("number")
    if jobinfo and (jobinfo.run ~= job.sluid or jobinfo.number ~= number) then
        record(job, "foreign-jobinfo")
    end
    if math.random(10) == 1 then
        record(job, "end")
        return slurm.EAGAIN
    end
    change(job, "rm -f", os.remove)
    if number and (holder_of(number) or job.sluid) ~= job.sluid then
        record(job, "shared-number")
    end
    os.remove(folder .. "/numbers/" .. (number or "none"))
    return slurm.SUCCESS
end

function slurm_switch_block_job_complete()
    return os.getenv("CRASH_BLOCKS") == "1"
end
