-- Finds where a job's text, as the odd-text drill writes it, is used without quoting. That text has
-- the harmless command $(: FIELD) in it. Each function warns and returns true if it is.

---@type Harness
local harness = ...
local user_text = {}

local MARK = "%$%(: ([%w_]+)%)"
local SHELLS = { sh = true, bash = true, dash = true, zsh = true, su = true }

---@param field string?
---@param place string
---@param mend string
---@return boolean
local function warn(field, place, mend)
    if not field then return false end
    harness.warn("unquoted-text", harness.place(),
        "job." .. field .. ", which the user chooses, reaches " .. place .. " as it is.", mend)
    return true
end

---@param command string
---@return string? field that a shell would run
local function field_run_by(command)
    local quote, index = nil, 1
    while index <= #command do
        local letter = string.sub(command, index, index)
        local field = letter == "$" and quote ~= "'" and string.match(command, "^" .. MARK, index)
        if field then return field end
        if letter == "\\" and quote ~= "'" then
            index = index + 1
        elseif letter == quote then
            quote = nil
        elseif not quote and (letter == "'" or letter == '"') then
            quote = letter
        end
        index = index + 1
    end
end

---@param command string
---@return boolean
function user_text.command(command)
    return warn(field_run_by(command), "a shell",
        "Check it against a pattern, or pass it as one word to sluarun.exec.")
end

---@param argv string[]
---@return boolean
function user_text.words(_, argv)
    local program
    for index, word in ipairs(argv) do
        -- ssh joins its words for a shell on the other side.
        local is_code = program == "ssh"
            or SHELLS[program] and string.find(argv[index - 1], "^%-%a*c$")
        local field = is_code and field_run_by(word) or nil
        if warn(field, "a shell", "Check it against a pattern, or quote it.") then return true end
        local name = string.match(word, "[^/]*$")
        if not program and (name == "ssh" or SHELLS[name]) then program = name end
    end
    return false
end

---@param sent {url: string, body: string}
---@return boolean
function user_text.request(_, sent)
    local is_broken = string.find(sent.body, "^%s*[{[]") and not pcall(slurm.from_json, sent.body)
    return warn(string.match(sent.url, MARK), "a URL", "Check it against a pattern, or escape it.")
        or warn(is_broken and string.match(sent.body, MARK) or nil, "a JSON body",
            "Build a table, and give it to slurm.to_json.")
end

---@param path string
---@return boolean
function user_text.path(path)
    return warn(string.match(path, MARK .. '"/'), "the name of a file",
        "Name the file after job.sluid, or check the text against a pattern.")
end

return user_text
