// sluarun.lease and sluarun.leased.
#include "protocol/base/text.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/machine.hpp"
#include "runner/lua/options.hpp"
#include "runner/lua/tools.hpp"

namespace sluarun::lua {
namespace {

/// Elsewhere a nil would pass for "none", though the run has a number.
Result<Leases*> leases_of_call(lua_State* state, std::string_view function) {
    Machine& machine = Machine::of(state);
    if (machine.is_loading || !machine.leases)
        return Error{formatted(
            "sluarun.{} works only inside a job's setup{}; pass the number on in the jobinfo",
            function, function == "lease" ? "" : " or teardown")};
    return &*machine.leases;
}

Result<LeaseWish> read_wish(lua_State* state) {
    const auto pool = read_string(state, 1);
    if (!pool)
        return wrong_type(state, 1, "lease", "pool: a string");
    LeaseWish wish{std::string(*pool)};
    for (const auto& [position, bound, name] :
         {std::tuple(2, &wish.first, "first"), {3, &wish.last, "last"}}) {
        int is_whole = 0;
        *bound = lua_tointegerx(state, position, &is_whole);
        if (is_whole == 0)
            return wrong_type(state, position, "lease", formatted("{}: a whole number", name));
    }
    if (const auto checked = check_wish(wish); !checked)
        return Error{formatted("bad argument to 'lease' ({})", checked.error().message)};
    return wish;
}

} // namespace

Result<Value> lease(lua_State* state) {
    const auto wish = read_wish(state);
    const auto held = wish ? leases_of_call(state, "lease") : wish.error();
    if (!held)
        return held.error();
    const LeaseAnswer answer = Machine::of(state).process()->lease(*wish);
    if (!answer.refusal.empty())
        return Error{"sluarun.lease: " + answer.refusal};
    if (!answer.number)
        return Value();
    if (!number_from(**held, wish->pool))
        (*held)->push_back({wish->pool, *answer.number});
    return *answer.number;
}

Result<Value> leased(lua_State* state) {
    const auto pool = read_string(state, 1);
    if (!pool)
        return wrong_type(state, 1, "leased", "pool: a string");
    const auto held = leases_of_call(state, "leased");
    if (!held)
        return held.error();
    const auto number = number_from(**held, *pool);
    return number ? Value(*number) : Value();
}

} // namespace sluarun::lua
