-- Opens a session on an external device for each job. Every layer is one device.
--
-- The config's `command` names the site's own tool, which is expected to work like this:
--
--     TOOL ping DEVICE                      fails while the device is unusable
--     TOOL open DEVICE RUN SLOTS SHOTS      prints the session's name
--     TOOL close RUN                        also succeeds if the run has no session
--     TOOL attach SESSION UID               lets the user reach the session from this node
--     TOOL detach SESSION                   also succeeds if it is not attached
--
-- Sessions are closed by the name of the run, since a pre-run that was killed left no payload.

local DEFAULT_SHOTS, MOST_SHOTS = 1000, 100000

---@param config table<string, string>
---@param ... string|integer the arguments, which the shell takes literally
---@return string? first_line nil if the tool failed
local function tool(config, ...)
    local words = { config.command, ... }
    for index, word in ipairs(words) do
        words[index] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
    end
    local program = assert(io.popen(table.concat(words, " ")))
    local output = program:read("a")
    return program:close() and output:match("[^\n]*") or nil
end

---@param succeeded any
---@return number code that blames neither the job nor the node
local function remote_code(succeeded)
    return succeeded and slurm.SUCCESS or slurm.ESLURM_HRES_REMOTE_FAIL
end

---@param ctx hres.Context
---@return number code
function hres_create_context(ctx)
    assert(ctx.config.command, "the plugin's config needs a 'command'")
    return slurm.SUCCESS
end

-- Only these are enabled again, so that a layer that an admin disabled stays so.
---@type table<string, boolean?>
local disabled_here = {}

---@param ctx hres.Context
---@param layers hres.Layer[]
---@return number code
function hres_maintenance(ctx, layers)
    for _, layer in ipairs(layers) do
        local usable = tool(ctx.config, "ping", layer.name)
        if usable and disabled_here[layer.name] then
            layer.disable_layer, disabled_here[layer.name] = false, nil
        elseif not usable and not layer.disable_layer then
            layer.disable_layer, disabled_here[layer.name] = true, true
        end
    end
    return slurm.SUCCESS
end

---@param args table<string, string>
---@return number code
function hres_validate_args(_, args)
    for key, value in pairs(args) do
        local shots = key == "shots" and tonumber(value:match("^%d+$"))
        if not shots or shots < 1 or shots > MOST_SHOTS then
            slurm.log_info("the only argument is shots, from 1 to %d", MOST_SHOTS)
            return slurm.ERROR
        end
    end
    return slurm.SUCCESS
end

---@param ctx hres.Context
---@param job hres.Job
---@param prep hres.Prep
---@return number code
---@return string? payload
function hres_controller_job_prerun(ctx, job, prep)
    local device = assert(prep.layers[1], "the job is charged to no device")
    local shots = prep.plugin_args.shots or DEFAULT_SHOTS
    local session = tool(ctx.config, "open", device.name, job.sluid, device.count, shots)
    if session and session ~= "" then return slurm.SUCCESS, session end

    -- No revoke follows a pre-run that returns a failure, and the session may exist after all.
    tool(ctx.config, "close", job.sluid)
    return remote_code(false)
end

---@param ctx hres.Context
---@param job hres.Job
---@return number code
function hres_controller_job_epilog(ctx, job)
    return remote_code(tool(ctx.config, "close", job.sluid))
end

hres_controller_job_revoke = hres_controller_job_epilog

---@param prep hres.Prep
---@param job hres.Job
---@return number code
function hres_node_job_prolog(prep, job)
    return remote_code(tool(prep.config, "attach", prep.payload, job.user_id))
end

---A node that the user can still reach the session from must not get the next job.
---@param prep hres.Prep
---@return number code
function hres_node_job_epilog(prep)
    return tool(prep.config, "detach", prep.payload) and slurm.SUCCESS or slurm.ERROR
end

---@return number code
local function nothing_to_do()
    return slurm.SUCCESS
end

hres_destroy_context = nothing_to_do
hres_node_task_prolog = nothing_to_do
hres_node_user_task_prolog = nothing_to_do
hres_node_task_epilog = nothing_to_do
