-- Finds functions that Slurm will never call, because of how they are named or declared.

---@type Harness
local harness = ...
local configuration = harness.configuration
local source = harness.part("source")
local names = {}

local OLD_NAMES = {
    slurm_switch_job_preinit = "slurm_switch_step_preinit",
    slurm_switch_job_init = "slurm_switch_step_init",
    slurm_switch_job_postfini = "slurm_switch_step_postfini",
}

---How many letters must be added, dropped or replaced.
---@param from string
---@param to string
---@return integer
local function distance(from, to)
    local above = {}
    for column = 0, #to do above[column] = column end
    for line = 1, #from do
        local row = { [0] = line }
        for column = 1, #to do
            local cost = string.byte(from, line) == string.byte(to, column) and 0 or 1
            row[column] = math.min(above[column] + 1, row[column - 1] + 1, above[column - 1] + cost)
        end
        above = row
    end
    return above[#to]
end

---@param name string
---@param candidates string[]
---@param most integer the greatest distance that counts
---@return string?
function names.nearest(name, candidates, most)
    local best
    for _, candidate in ipairs(candidates) do
        local near = math.abs(#name - #candidate) <= most
        local found = near and distance(string.lower(name), candidate)
        if found and found <= most then best, most = candidate, found - 1 end
    end
    return best
end

---@param name string of a global function that Slurm does not know
---@param missing string[] the functions that the script lacks
local function check_stranger(name, missing)
    local meant = OLD_NAMES[name] or names.nearest(name, missing, 3)
    for _, whole in ipairs(missing) do
        if whole == "slurm_" .. name or whole == "slurm_switch_" .. name then meant = whole end
    end
    local is_suspect = meant or string.find(name, "^slurm_switch_")
    if not is_suspect or not source.is_unused(name) then return end
    if OLD_NAMES[name] then
        if rawget(_G, meant) ~= nil then return end
        harness.warn("old-function-name", harness.place_of(name),
            name .. " is a name from before Slurm 26.11, and is never called.",
            "Rename it to " .. meant .. ".")
    else
        harness.warn("misspelt-function", harness.place_of(name),
            "Slurm never calls a function named " .. name .. ".",
            meant and "Rename it to " .. meant .. "." or "switch.lua(5) lists the names.")
    end
end

---@param name string of a function that Slurm would not find
local function check_not_local(name)
    local text = "\n" .. source.code()
    local start = string.find(text, "\n[ \t]*local%s+function%s+" .. name .. "%s*%(")
    if not start then return end
    local _, line = string.gsub(string.sub(text, 1, start), "\n", "")
    harness.warn("local-function", configuration.script .. ":" .. line,
        name .. " is local, so Slurm cannot call it.", "Remove the word local.")
end

function names.check_definitions()
    local known, missing, strangers = {}, {}, {}
    for _, name in ipairs(configuration.functions) do
        local value = rawget(_G, name)
        known[name] = true
        if value == nil then
            table.insert(missing, name)
            check_not_local(name)
        elseif type(value) ~= "function" and not (debug.getmetatable(value) or {}).__call then
            harness.warn("not-a-function", nil,
                name .. " is a " .. type(value) .. ", so calling it fails.",
                "Make it a function that returns the value.")
        end
    end
    for name, value in next, _G do
        local is_new = type(value) == "function" and not known[name] and not _ENV[name]
        if is_new and type(name) == "string" and string.find(name, "^[%w_]+$") then
            table.insert(strangers, name)
        end
    end
    table.sort(strangers)
    for _, name in ipairs(strangers) do check_stranger(name, missing) end
end

return names
