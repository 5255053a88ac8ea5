-- The script's text, for the mistakes that running it does not show.

---@type Harness
local harness = ...
local script = harness.configuration.script
local source = {}

local LONGEST_SCRIPT = 256 * 1024 -- Reading more would take a noticeable part of the timeout.
local DECLARATIONS = { "local%s([%w_,%s]*)", "for%s([%w_,%s]*)", "function[%w_.:%s]*(%b())" }

---Where the comment or string that opens at `start` ends, if one does.
---@param text string
---@param start integer
---@return integer?
local function end_of_prose(text, start)
    local is_comment = string.find(text, "^%-%-", start)
    local level = string.match(text, "^%[(=*)%[", is_comment and start + 2 or start)
    if level then return select(2, string.find(text, "]" .. level .. "]", start, true)) end
    if is_comment then return string.find(text, "\n", start, true) or #text end
    local quote = string.match(text, "^[\"']", start)
    local at = quote and string.find(text, "[\\" .. quote .. "]", start + 1)
    while at and string.sub(text, at, at) == "\\" do
        at = string.find(text, "[\\" .. quote .. "]", at + 2)
    end
    return at
end

local code

---Without comments and strings, but with every line in its place. Empty for bytecode.
---@return string
function source.code()
    if code then return code end
    local file <close> = io.open(script, "rb")
    local text = file and file:read(LONGEST_SCRIPT + 1) or ""
    if #text > LONGEST_SCRIPT or string.find(text, "\27Lua", 1, true) then text = "" end
    local pieces, kept_from, start = {}, 1, string.find(text, "[-[\"']")
    while start do
        local last = end_of_prose(text, start)
        if last then
            local newlines = string.gsub(string.sub(text, start, last), "[^\n]+", " ")
            table.insert(pieces, string.sub(text, kept_from, start - 1) .. newlines)
            kept_from = last + 1
        end
        start = string.find(text, "[-[\"']", (last or start) + 1)
    end
    code = table.concat(pieces) .. string.sub(text, kept_from)
    return code
end

---The lines of one of the script's global functions.
---@param name string
---@return {code: string, place: string}[]
function source.lines_of(name)
    local value, lines, number = rawget(_G, name), {}, 0
    local span = type(value) == "function" and debug.getinfo(value, "S")
    if not span or span.source ~= "@" .. script then return lines end
    for line in string.gmatch(source.code(), "[^\n]*") do
        number = number + 1
        if number > span.lastlinedefined then break end
        if number >= span.linedefined then
            table.insert(lines, { code = line, place = script .. ":" .. number })
        end
    end
    return lines
end

---The locals, loop variables and parameters that a line declares.
---@param line string
---@return fun(): string?
function source.declared_in(line)
    local lists = {}
    for _, form in ipairs(DECLARATIONS) do
        for list in string.gmatch(line, "%f[%w_]" .. form) do
            table.insert(lists, (string.gsub(list, "%sin%s.*", "")))
        end
    end
    return string.gmatch(table.concat(lists, " "), "[%w_]+")
end

---Whether the name stands in one place only, so that the script does not use it itself.
---@param name string
---@return boolean
function source.is_unused(name)
    return select(2, string.gsub(source.code(), "%f[%w_]" .. name .. "%f[^%w_]", "")) <= 1
end

return source
