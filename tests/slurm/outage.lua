-- A switch.lua over a fabric manager that has outages, few keys and a rate limit. Flags in the
-- folder $FABRIC choose which, as for fabric.lua.
local fabric = os.getenv("FABRIC") .. "/"

local function read(name)
    local file <close> = io.open(fabric .. name)
    return file and file:read("a")
end

local function append(name, text)
    local file <close> = assert(io.open(fabric .. name, "a"))
    file:write(text)
end

local function claim(name) return os.execute("mkdir " .. fabric .. name .. " 2>/dev/null") end

local function request()
    local outage = read("outage")
    if outage == "hangs" then os.execute("sleep 600") end
    if outage then return slurm.ERROR, "503 Service Unavailable" end
    local second = "second." .. os.time()
    if read("rate-limit") and not (claim(second .. "a") or claim(second .. "b")) then
        return sluarun.LATER, "429 Too Many Requests"
    end
    return slurm.SUCCESS
end

local function free_key()
    for key = 1, 4 do
        if claim("key." .. key) then return key end
    end
end

function slurm_switch_job_start(job)
    append("events/" .. job.job_id, "setup\n")
    if job.network == "raises" then error("a secret of the admins") end
    if job.network == "bad" then
        slurm.log_user("try --network=%s", "good")
        return slurm.ERROR, "there is no such network"
    end
    -- A setup that hangs has done its work, but does not hear of it.
    if read("outage") == "hangs" then append("entries/" .. job.sluid, job.job_id .. "\n") end
    local code, reason = request()
    if code ~= slurm.SUCCESS then return code, reason end
    local key = not read("pool") or free_key()
    if not key then return sluarun.LATER, "all 4 keys are taken" end
    if read("entries/" .. job.sluid) then return slurm.ERROR, "409 Conflict" end
    append("entries/" .. job.sluid, job.job_id .. "\n")
    return slurm.SUCCESS, key
end

function slurm_switch_job_complete(job, key)
    local code, reason = request()
    if code ~= slurm.SUCCESS then return code, reason end
    os.remove(fabric .. "entries/" .. job.sluid)
    if math.type(key) then os.remove(fabric .. "key." .. key) end
    return slurm.SUCCESS
end

function slurm_switch_block_job_complete() return read("block") end

if read("health") then sluarun_health = request end
