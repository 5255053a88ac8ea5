// sluarun.exec.
#include "protocol/base/text.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/options.hpp"
#include "runner/lua/tools.hpp"
#include "runner/system/subprocess.hpp"

namespace sluarun::lua {
namespace {

/// A field that is nil leaves a gap, and must not silently end the list.
Result<std::vector<std::string>> read_argv(lua_State* state) {
    if (!lua_istable(state, 1))
        return wrong_type(state, 1, "exec", "argv: a list of words");
    lua_Integer count = 0;
    for (lua_pushnil(state); lua_next(state, 1) != 0; lua_pop(state, 1), ++count)
        if (const auto key = read_string(state, -2)) {
            lua_pop(state, 2);
            return bad_argument(
                1, "exec",
                formatted("argv has the key {}; options go into a second table", in_quotes(*key)));
        }
    std::vector<std::string> words;
    for (lua_Integer index = 1; index <= std::max<lua_Integer>(count, 1); ++index) {
        const char* type = lua_typename(state, lua_rawgeti(state, 1, index));
        auto word = read_text(state, -1);
        lua_pop(state, 1);
        if (!word || word->contains('\0'))
            return bad_argument(
                1, "exec",
                word ? formatted("argv[{}] has a NUL byte", index)
                     : formatted("argv[{}] must be a string or a number, not {}", index, type));
        words.push_back(*std::move(word));
    }
    return words;
}

Result<ProgramOrder> read_order(lua_State* state) {
    auto words = read_argv(state);
    if (!words)
        return words.error();
    OptionReader options(state, 2, "exec", {"stdin", "env", "timeout"});
    ProgramOrder order{*std::move(words), options.bytes("stdin").value_or(""), options.texts("env"),
                       options.timeout()};
    for (const auto& [name, value] : order.variables)
        if (name.contains('='))
            options.refuse("a name in env has an =");
    return options.finish(std::move(order));
}

} // namespace

Result<Value> exec(lua_State* state) {
    auto order = read_order(state);
    if (!order)
        return order.error();
    auto ended = run_subprocess(*std::move(order));
    if (!ended)
        return Error{ended.error().message, /*retryable=*/true};
    Dictionary result{{"code", ended->exit_status}};
    result.emplace_back("stdout", std::move(ended->output));
    result.emplace_back("stderr", std::move(ended->errors));
    return result;
}

Result<Value> check_exec(lua_State* state) {
    const auto order = read_order(state);
    if (!order)
        return order.error();
    return List(std::from_range, order->arguments);
}

} // namespace sluarun::lua
