// Reads a table of named arguments. Nothing here raises, and the first fault is kept.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/result.hpp"
#include "protocol/calls/invocation.hpp"

#include <lua.hpp>

#include <map>

namespace sluarun::lua {

/// As Lua's own functions word it.
Error bad_argument(int position, std::string_view function, std::string_view fault);
Error wrong_type(lua_State* state, int position, std::string_view function,
                 std::string_view wanted);

class OptionReader {
public:
    /// The argument may be absent. Any key but the `known` ones is a fault.
    OptionReader(lua_State* state, int position, std::string_view function,
                 std::initializer_list<std::string_view> known);

    std::optional<std::string> bytes(std::string_view key);
    std::optional<std::string> text(std::string_view key); // No NUL may be in it.

    /// A table from names to texts, where false stands for none.
    Environment texts(std::string_view key);

    /// The key `timeout`, but never so long that the call could not hear of its end.
    Duration timeout();

    void refuse(std::string_view fault);

    template <typename T>
    Result<T> finish(T value) const {
        return fault_ ? Result<T>(*fault_) : std::move(value);
    }

private:
    /// Where the key's value is on the stack; 0 if it has none, or is not of that type.
    int find(std::string_view key, int type);

    lua_State* state_;
    int position_;
    std::string_view function_;
    std::map<std::string_view, int> values_;
    std::optional<Error> fault_;
};

} // namespace sluarun::lua
