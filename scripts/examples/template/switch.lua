-- A switch.lua to start from, with all seven functions. Delete those that you do not need.
--
-- It runs as it is, and changes nothing: its fabric tool only prints what it is asked to do.
-- It uses nothing of sluarun's, and suits Slurm's own plugin with Lua 5.1 to 5.4 too.
-- switch.lua(5) says when each function is called, and what becomes of its results.

local FABRIC_TOOL = "/bin/echo" -- Yours must accept a repeated create or delete.

---@param text string
---@return string word that the shell takes literally
local function quoted(text)
    return "'" .. text:gsub("'", [['\'']]) .. "'"
end

---What the tool prints goes to the log.
---@param ... string arguments, which may hold text that a user chose
---@return boolean succeeded
local function fabric(...)
    local words = { FABRIC_TOOL, ... }
    for index, word in ipairs(words) do words[index] = quoted(word) end
    local result = os.execute(table.concat(words, " "))
    return result == true or result == 0 -- The latter in Lua 5.1.
end

---Called on the controller once a job that is to be set up has its nodes.
---@param job slurm.Job
---@return slurm.Code code
---@return {network: string}|string jobinfo or the reason for a failure
function slurm_switch_job_start(job)
    local options = job.network or "default" -- With jobs = all, a job may have asked for none.
    if not options:find("^%w[%w_,=-]*$") then
        return slurm.ERROR, "--network may hold only letters, digits and _,=-"
    end
    -- A requeued job keeps its id, so name things after the sluid.
    local network = job.sluid
    if fabric("create", network, "--nodes=" .. job.nodes, "--options=" .. options) then
        return slurm.SUCCESS, { network = network }
    end
    -- A returned failure gets no teardown, so undo the work here. If that fails, exit to get one.
    if not fabric("delete", network) then os.exit(1) end
    return slurm.ERROR, "cannot create the network"
end

---Called on the controller when the job has ended. Its second argument, the jobinfo, is nil after
---a setup that was cut off, so do not depend on it.
---@param job slurm.Job
---@return slurm.Code code
---@return string? reason
function slurm_switch_job_complete(job)
    if fabric("delete", job.sluid) then return slurm.SUCCESS end
    return slurm.EAGAIN, "cannot delete the network"
end

---Whether a job's nodes wait for its teardown. Without this, EAGAIN is not retried.
---@return boolean
function slurm_switch_block_job_complete()
    return true
end

---Whether batch and interactive steps get step_init too.
---@return boolean
function slurm_switch_setup_special_steps()
    return true
end

---Called as root on each node, before a step's container exists.
---@param step slurm.Step
---@param stepinfo {network: string}
---@return slurm.Code code
---@return string? reason
function slurm_switch_step_preinit(step, stepinfo)
    if fabric("attach", stepinfo.network) then return slurm.SUCCESS end
    return slurm.ERROR, ("cannot attach job %d"):format(step.job_id)
end

---Called before the step's tasks start, and gives them environment variables.
---@param stepinfo {network: string}
---@return slurm.Code code
---@return slurm.Environment environment
function slurm_switch_step_init(_, stepinfo)
    return slurm.SUCCESS, { FABRIC_NETWORK = stepinfo.network }
end

---Called after the tasks are gone, while other steps of the job may still run on the node.
---A failure drains the node.
---@param step slurm.Step
---@param stepinfo {network: string}
---@return slurm.Code code
---@return string? reason
function slurm_switch_step_postfini(step, stepinfo)
    if fabric("detach", stepinfo.network) then return slurm.SUCCESS end
    return slurm.ERROR, ("cannot detach job %d"):format(step.job_id)
end
