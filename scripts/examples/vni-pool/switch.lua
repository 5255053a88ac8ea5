-- Gives every job its own VNI (virtual network identifier) from a pool that sluarun keeps.
--
-- It has not met a real fabric. It runs as it is, since its fabric tool only prints what it is
-- asked to do. Yours must accept a repeated create, and the delete of a VNI that is not there.

local FABRIC_TOOL = "/bin/echo"
local FIRST_VNI, LAST_VNI = 1024, 65535

---Raises an error on failure. Unlike a returned failure, that gets a setup its teardown.
---@param ... string|integer arguments, which no shell sees
local function fabric(...)
    local result = assert(sluarun.exec({ FABRIC_TOOL, ... }))
    assert(result.code == 0, "the fabric tool failed: " .. result.stderr)
end

---@param job slurm.Job
---@return slurm.Code code
---@return {vni: integer}|string jobinfo or the reason for waiting
function slurm_switch_job_start(job)
    local vni = sluarun.lease("vni", FIRST_VNI, LAST_VNI)
    if not vni then return sluarun.LATER, "all VNIs are in use" end
    fabric("create", vni, "--nodes", job.nodes)
    slurm.log_info("vni %d", vni)
    return slurm.SUCCESS, { vni = vni }
end

---Asks for the lease rather than the jobinfo, which is nil after a setup that was cut off. The VNI
---is free again once this has succeeded.
---@return slurm.Code code
function slurm_switch_job_complete()
    local vni = sluarun.leased("vni")
    if vni then
        fabric("delete", vni)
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

---While this fails, jobs wait instead of failing.
---@return slurm.Code code
function sluarun_health()
    fabric("status")
    return slurm.SUCCESS
end
