-- Finds what in a jobinfo would come back changed, from sluarun or from Slurm's own plugin.

---@type Harness
local harness = ...
local jobinfo = {}

local MOST_LEVELS, MOST_ENTRIES = 16, 32768

local warn, proxies = harness.warn_of_result, harness.part("fields").proxies

---@param path string
---@param what string
local function mangled(path, what)
    warn("jobinfo-mangled", "Slurm's own plugin would " .. string.format(what, path) .. ".",
        "Use plain lists, keys that start with a letter, numbers, booleans and text.")
end

---@param key any
---@return integer index the place in a list that Slurm takes the key for
local function slurm_index(key)
    if math.type(key) == "integer" then return (key + 0x80000000 & 0xffffffff) - 0x80000000 end
    local digits = type(key) == "string" and string.match(key, "^%s*%+?(%d+)")
    return digits and math.tointeger(tonumber(digits)) or 0
end

---Slurm makes a list of a table whose keys read as 1, 2, 3 in the order in which Lua stores them.
---@param value table
---@param path string
local function check_keys(value, path)
    local count, integers, highest, in_order, indexes = 0, 0, 0, true, {}
    for key in next, value do
        local index = slurm_index(key)
        count = count + 1
        in_order = in_order and index == count
        indexes[index] = true
        if math.type(key) == "integer" then
            integers, highest = integers + 1, math.max(highest, key < 1 and math.huge or key)
            if index ~= key then mangled(path, "cut the keys of %s to 32 bits") end
        elseif type(key) ~= "string" then
            mangled(path, "abort on the " .. type(key) .. " key in %s")
        end
    end
    local numbered = true
    for index = 1, count do numbered = numbered and indexes[index] end

    if integers == count and highest == count then
        if not in_order then mangled(path, "turn the list %s into a table with string keys") end
    elseif numbered then
        mangled(path, "take %s for a list, and lose its keys")
    elseif integers > 0 then
        warn("jobinfo-changes", "The integer keys of " .. path .. " come back as strings.",
            "Use tostring(key) on both sides, or a list without gaps.")
    end
end

local entries_left = MOST_ENTRIES

---@param value any
---@param path string
---@param enclosing table<table, boolean>
---@param level integer
local function check_value(value, path, enclosing, level)
    local kind = math.type(value) or type(value)
    if proxies[value] then
        warn("job-in-jobinfo", path .. " is the job itself, which is saved as an empty table.",
            "Copy the fields that you need; the teardown gets the job anyway.")
    elseif kind == "float" and value == value and value * 1e6 / 1e6 ~= value then
        warn("jobinfo-changes", string.format("%s is %.17g, and comes back as %.17g.", path, value,
            value * 1e6 / 1e6), "Save it as a string or an integer.")
    elseif kind == "string" and string.find(value, "\0", 1, true) then
        mangled(path, "cut %s at its NUL byte")
    elseif kind == "function" or kind == "userdata" or kind == "thread" then
        mangled(path, (level > 1 and "abort on" or "refuse") .. " %s, which is a " .. kind)
    elseif kind == "table" and (enclosing[value] or level > MOST_LEVELS) then
        mangled(path, "abort on %s, which is " .. (enclosing[value] and "a cycle" or "too deep"))
    elseif kind == "table" then
        if debug.getmetatable(value) then
            warn("jobinfo-changes", path .. " comes back without its metatable.",
                "Return plain data, and set the metatable again where it is needed.")
        end
        check_keys(value, path)
        enclosing[value] = true
        for key, member in next, value do
            entries_left = entries_left - 1
            if entries_left < 0 then break end
            if math.type(member) ~= "integer" then
                -- The elements of a list share a path, so that one fault is one warning.
                local step = type(key) == "string" and "." .. string.sub(key, 1, 40) or "[]"
                check_value(member, path .. step, enclosing, level + 1)
            end
        end
        enclosing[value] = nil
    end
end

---@param value any
function jobinfo.check(value)
    check_value(value, "jobinfo", {}, 1)
end

return jobinfo
