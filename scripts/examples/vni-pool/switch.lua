-- Gives every job its own VNI (virtual network identifier) from a pool kept in files.
--
-- Each VNI is one folder, holding its number, that moves between two places:
--
--     POOL/1024/free                while nobody has it
--     POOL/run.<job id>.<sluid>     while that run of a job has it
--
-- A rename is atomic, and fails if its source is gone or its target is a folder with content. So
-- no lock is needed, and a call that is repeated, raced or killed cannot lose or double a VNI.
--
-- Set VNI_POOL_DIR to a lasting folder that only SlurmUser can write.

local FIRST_VNI, LAST_VNI = 1024, 65535
local ENOENT = 2

-- The default is in the user's home. An account without one gets a private folder of random name.
local FIND_DEFAULT_POOL = [[
    home=${HOME:-$(getent passwd "$(id -u)" | cut -d: -f6)}
    [ -O "$home" ] && [ -w "$home" ] && echo "$home/.local/state/vni-pool" && exit
    mine="find /var/tmp -maxdepth 1 -name 'vni-pool.*' -type d -user $(id -u) | grep ."
    eval "$mine" || flock /var/tmp sh -c "$mine || mktemp -d /var/tmp/vni-pool.XXXXXXXXXX"
]]

---@param command string
---@return string output
local function shell(command)
    local program = assert(io.popen(command))
    local output = program:read("a")
    assert(program:close(), "this command failed: " .. command)
    return (output:gsub("\n$", ""))
end

---@param text string
---@return string word that the shell takes literally
local function quoted(text)
    return "'" .. text:gsub("'", [['\'']]) .. "'"
end

---@param path string
---@return boolean?
local function exists(path)
    local file = io.open(path)
    return file and file:close()
end

---@param path string
---@param content string|integer
local function write(path, content)
    local file = assert(io.open(path, "w"))
    assert(file:write(content))
    assert(file:close())
end

---@return string folder
local function find_pool()
    local chosen, home = os.getenv("VNI_POOL_DIR"), os.getenv("HOME")
    if chosen and chosen ~= "" then return chosen end
    local usual = home and home .. "/.local/state/vni-pool"
    return usual and exists(usual) and usual or shell(FIND_DEFAULT_POOL)
end

---@param pool string
---@param job slurm.Job|sluarun.Entry
---@return string folder where this run's VNI is while it has one
local function run_folder(pool, job)
    return ("%s/run.%d.%s"):format(pool, job.job_id, job.sluid)
end

---@param run string
---@return integer? vni
local function held_vni(run)
    local file <close>, problem, errno = io.open(run .. "/vni")
    if errno == ENOENT then return nil end
    local vni = assert(file, problem):read("n")
    return (assert(vni, run .. "/vni holds no number"))
end

---Adds the lowest VNI, from `first` on, that the pool has never had.
---@param pool string
---@param run string
---@param first integer
local function grow(pool, run, first)
    local pid = shell("umask 077; mkdir -p -- " .. quoted(run) .. ".$$/free && echo $$")
    local draft = run .. "." .. pid
    write(draft .. "/added", "") -- Keeps POOL/<vni> from being empty, and so from being replaced.
    for vni = first, LAST_VNI do
        write(draft .. "/free/vni", vni)
        if os.rename(draft, pool .. "/" .. vni) then return end
    end
end

---@param pool string
---@param run string
---@return integer? vni nil if all are taken
local function take_vni(pool, run)
    for vni = FIRST_VNI, LAST_VNI do
        local slot = pool .. "/" .. vni
        if not exists(slot) then grow(pool, run, vni) end
        local _, problem, errno = os.rename(slot .. "/free", run)
        -- The rename also fails if another setup of this run came first.
        if errno ~= ENOENT then return (assert(held_vni(run), problem)) end
    end
    return held_vni(run)
end

---@param job slurm.Job
---@return slurm.Code code
---@return {vni: integer}? jobinfo
function slurm_switch_job_start(job)
    local pool = find_pool()
    local run = run_folder(pool, job)
    local vni = held_vni(run) or take_vni(pool, run)
    if not vni then
        slurm.log_error("all VNIs from %d to %d are in use", FIRST_VNI, LAST_VNI)
        return slurm.ERROR
    end
    -- Admit job.nodes to the VNI on your fabric here.
    slurm.log_info("vni %d", vni)
    return slurm.SUCCESS, { vni = vni }
end

---Asks the pool rather than the jobinfo, which is nil after a setup that was killed.
---@param job slurm.Job
---@return slurm.Code code
function slurm_switch_job_complete(job)
    local pool = find_pool()
    local run = run_folder(pool, job)
    local vni = held_vni(run)
    if vni then
        -- Remove the VNI from your fabric here, before another job can get it.
        local freed, problem = os.rename(run, ("%s/%d/free"):format(pool, vni))
        assert(freed or not exists(run), problem)
        slurm.log_info("freed vni %d", vni)
    end
    return slurm.SUCCESS
end

---The next job must not get these nodes while they can still reach this job's VNI.
---@return boolean
function slurm_switch_block_job_complete()
    return true
end

---@param stepinfo {vni: integer}
---@return slurm.Code code
---@return slurm.Environment environment
function slurm_switch_step_init(_, stepinfo)
    return slurm.SUCCESS, { FABRIC_VNI = stepinfo.vni }
end

---Lets sluarun find the VNIs of jobs that are gone.
---@return slurm.Code code
---@return sluarun.Inventory inventory
function sluarun_inventory()
    local pool, entries = find_pool(), {}
    local listing = shell("printf '%s\\n' " .. quoted(pool) .. "/run.*") .. "\n"
    for job_id, sluid in listing:gmatch("/run%.(%d+)%.(%w+)\n") do
        local entry = { job_id = tonumber(job_id), sluid = sluid }
        entry.jobinfo = { vni = held_vni(run_folder(pool, entry)) }
        if entry.jobinfo.vni then table.insert(entries, entry) end
    end
    return slurm.SUCCESS, { entries = entries }
end
