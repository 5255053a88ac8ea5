#include "runner/lua/from_lua.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>
#include <cmath>

namespace sluarun::lua {
namespace {

// Its address is the registry key of its own text, which could not be pushed without allocating.
constexpr char protection_field[] = "__metatable";

constexpr auto key_of = &Dictionary::value_type::first;

class TableReader {
public:
    TableReader(lua_State* state, const ReadLimits& limits) : state_(state), limits_(limits) {}

    Result<Value> run(int index, std::string_view name) {
        // A key and a value for each level, and what `is_protected` pushes.
        if (!lua_checkstack(state_, static_cast<int>(2 * limits_.depth + 8)))
            return Error{formatted("{} cannot be read: not enough memory", name)};
        const int top = lua_gettop(state_);
        lua_pushvalue(state_, index);
        Value value;
        const bool accepted = read(value);
        lua_settop(state_, top);
        if (!accepted)
            return Error{formatted("{}{} {}", name, path_, problem_)};
        return value;
    }

private:
    // Each of these reads what is on top of the stack.

    bool read(Value& value) {
        if (is_protected())
            return refuse("has a protected metatable");
        switch (lua_type(state_, -1)) {
        case LUA_TNIL:
            return true;
        case LUA_TBOOLEAN:
            value = lua_toboolean(state_, -1) != 0;
            return true;
        case LUA_TNUMBER:
            return read_number(value);
        case LUA_TSTRING:
            if (!admit_text(*read_string(state_, -1), "holds a NUL byte"))
                return false;
            value = *read_string(state_, -1);
            return true;
        case LUA_TTABLE:
            return read_table(value);
        default:
            return refuse(formatted("is a {}", luaL_typename(state_, -1)));
        }
    }

    bool is_protected() {
        if (!lua_getmetatable(state_, -1))
            return false;
        lua_rawgetp(state_, LUA_REGISTRYINDEX, protection_field);
        const bool found = lua_rawget(state_, -2) != LUA_TNIL;
        lua_pop(state_, 2);
        return found;
    }

    bool read_number(Value& value) {
        const double number = lua_tonumber(state_, -1);
        if (limits_.only_finite && !std::isfinite(number))
            return refuse("is not a finite number");
        value = lua_isinteger(state_, -1) ? Value(lua_tointeger(state_, -1)) : Value(number);
        return true;
    }

    bool read_table(Value& value) {
        const void* table = lua_topointer(state_, -1);
        if (std::ranges::contains(enclosing_, table))
            return refuse("is a table that contains itself");

        std::size_t count = 0;
        lua_Unsigned highest = 0; // Any key but a positive integer makes it exceed the count.
        for (lua_pushnil(state_); lua_next(state_, -2); lua_pop(state_, 1), ++count) {
            const lua_Integer key = lua_isinteger(state_, -2) ? lua_tointeger(state_, -2) : 0;
            highest = std::max<lua_Unsigned>(highest, key > 0 ? key : LUA_MAXINTEGER);
        }
        if (count > 0 && enclosing_.size() == limits_.depth)
            return refuse(formatted("is nested deeper than {} tables", limits_.depth));
        entries_ += count;
        if (entries_ > limits_.entries)
            return refuse(formatted("brings it to more than {} entries", limits_.entries));
        if (!admit_bytes(count * limits_.bytes_per_entry))
            return false;

        enclosing_.push_back(table);
        const bool accepted =
            highest == count ? read_list(value, count) : read_dictionary(value, count);
        enclosing_.pop_back();
        return accepted;
    }

    bool read_list(Value& value, std::size_t count) {
        List list(count);
        lua_Integer index = 0;
        for (Value& element : list) {
            lua_rawgeti(state_, -1, ++index);
            if (!read(element))
                return failed_at(formatted("[{}]", index));
            lua_pop(state_, 1);
        }
        value = std::move(list);
        return true;
    }

    bool read_dictionary(Value& value, std::size_t count) {
        Dictionary dictionary;
        dictionary.reserve(count);
        for (lua_pushnil(state_); lua_next(state_, -2); lua_pop(state_, 1)) {
            const bool numbered = lua_isinteger(state_, -2);
            const int type = lua_type(state_, -2);
            if (!numbered && type != LUA_TSTRING)
                return refuse(formatted("has a {} as a key", type == LUA_TNUMBER
                                                                 ? "float"
                                                                 : lua_typename(state_, type)));
            auto& [key, entry] = dictionary.emplace_back(*read_text(state_, -2), Value());
            if (!admit_text(key, "has a key that holds a NUL byte"))
                return false;
            if (!read(entry))
                return failed_at(numbered ? formatted("[{}]", key) : step_to(key));
        }
        std::ranges::sort(dictionary, {}, key_of);
        const auto twin = std::ranges::adjacent_find(dictionary, {}, key_of);
        if (twin != dictionary.end())
            return refuse(formatted("has both [{0}] and [\"{0}\"] as keys", twin->first));
        value = std::move(dictionary);
        return true;
    }

    static std::string step_to(std::string_view key) {
        constexpr std::size_t longest = 80;
        return key.size() > longest ? formatted("[{}]", in_quotes(key)) : "." + printable(key);
    }

    bool admit_text(std::string_view text, const char* problem_if_cut) {
        if (!admit_bytes(text.size()))
            return false;
        return !text.contains('\0') || refuse(problem_if_cut);
    }

    bool admit_bytes(std::size_t count) {
        bytes_ += count;
        return bytes_ <= limits_.bytes ||
               refuse(formatted("brings it over the limit of {} MiB", limits_.bytes / mebibyte));
    }

    bool refuse(std::string problem) {
        problem_ = std::move(problem);
        return false;
    }

    bool failed_at(const std::string& step) {
        path_.insert(0, step);
        return false;
    }

    lua_State* state_;
    const ReadLimits& limits_;
    std::vector<const void*> enclosing_;
    std::size_t entries_ = 0;
    std::size_t bytes_ = 0;
    std::string path_;
    std::string problem_;
};

} // namespace

void prepare_reading(lua_State* state) {
    lua_pushstring(state, protection_field);
    lua_rawsetp(state, LUA_REGISTRYINDEX, protection_field);
}

Result<Value> read_value(lua_State* state, int index, std::string_view name,
                         const ReadLimits& limits) {
    return TableReader(state, limits).run(index, name);
}

std::optional<std::string_view> read_string(lua_State* state, int index) {
    if (lua_type(state, index) != LUA_TSTRING)
        return std::nullopt;
    std::size_t size = 0;
    const char* bytes = lua_tolstring(state, index, &size);
    return std::string_view(bytes, size);
}

std::optional<std::string> read_text(lua_State* state, int index) {
    if (const auto text = read_string(state, index))
        return std::string(*text);
    if (lua_isinteger(state, index))
        return std::to_string(lua_tointeger(state, index));
    if (lua_type(state, index) != LUA_TNUMBER)
        return std::nullopt;
    const std::string text = formatted("{:.14g}", lua_tonumber(state, index));
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::optional<std::int32_t> read_code(lua_State* state, int index) {
    using Range = std::numeric_limits<std::int32_t>;
    int numeric = 0;
    const double number = lua_tonumberx(state, index, &numeric);
    if (!numeric)
        return std::nullopt;
    const bool fits = number > Range::min() && number < Range::max() + 1.0;
    return fits ? static_cast<std::int32_t>(number) : Range::min();
}

} // namespace sluarun::lua
