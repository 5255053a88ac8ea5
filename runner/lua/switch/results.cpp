// Reads the results of switch.lua's functions. protocol/kinds/switch/contract.hpp judges them.
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "runner/lua/failure.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/kind.hpp"
#include "runner/lua/machine.hpp"

namespace sluarun::lua {
namespace {

// No entry packs to less than a byte, so these refuse nothing that packing would accept.
constexpr ReadLimits jobinfo_limits{
    .bytes = max_jobinfo_bytes, .bytes_per_entry = 1, .entries = max_pack_entries};

constexpr std::size_t max_variable_bytes = 128 * kibibyte; // Linux starts no program with more.
constexpr std::size_t max_environment_bytes = 4 * mebibyte;

int second_result(const FinishedCall& call) {
    return call.results + 1;
}

void notice(const FinishedCall& call, std::string_view text) {
    Machine::of(call.state).log(LogLevel::error, formatted("{}: {}", call.function, text));
}

/// The "why" of `return -1, "why"`.
void read_reason(const FinishedCall& call, Outcome& outcome) {
    const auto reason = read_string(call.state, second_result(call));
    if (reason && outcome.code != slurm_success)
        outcome.message = cut_to(*reason, max_error_bytes);
}

Result<std::string> encode_jobinfo(const FinishedCall& call) {
    if (lua_isnil(call.state, second_result(call)))
        return encode_start_response({});
    auto jobinfo = read_value(call.state, second_result(call), "jobinfo", jobinfo_limits);
    if (!jobinfo)
        return jobinfo.error();
    return encode_start_response({.jobinfo = std::move(*jobinfo)});
}

void read_setup(const FinishedCall& call, Outcome& outcome) {
    if (!outcome.code)
        notice(call, "non-numeric return code");
    read_reason(call, outcome);
    if (auto response = encode_jobinfo(call)) {
        outcome.response = std::move(*response);
    } else {
        outcome.message = response.error().message;
        outcome.response =
            *encode_start_response({.teardown_needed = outcome.code == slurm_success});
    }
}

void read_step(const FinishedCall& call, Outcome& outcome) {
    if (!outcome.code)
        notice(call, "non-numeric return code, assuming success");
    else if (*outcome.code > 0)
        notice(call, formatted("reported failure ({}), Not enforced", *outcome.code));
    read_reason(call, outcome);
}

void read_teardown(const FinishedCall& call, Outcome& outcome) {
    if (outcome.code == slurm_eagain)
        read_reason(call, outcome);
    else
        read_step(call, outcome);
}

/// The value on top of the stack, as text to set or as a null to unset.
Result<Value> read_variable(lua_State* state, std::string_view name) {
    if (name.empty() || name.find_first_of(std::string_view("=\0", 2)) != std::string_view::npos)
        return Error{"its name is empty, or holds '=' or a NUL byte"};
    if (name.size() + read_string(state, -1).value_or("").size() + 2 > max_variable_bytes)
        return Error{formatted("it is longer than {} KiB", max_variable_bytes / kibibyte)};
    if (lua_isboolean(state, -1))
        return lua_toboolean(state, -1) ? Value("1") : Value();
    auto text = read_text(state, -1);
    if (!text)
        return Error{formatted("its value is a {}", luaL_typename(state, -1))};
    if (text->contains('\0'))
        return Error{"its value holds a NUL byte"};
    return std::move(*text);
}

Dictionary read_environment(const FinishedCall& call) {
    lua_State* state = call.state;
    Dictionary environment;
    std::size_t bytes = 0;
    for (lua_pushnil(state); lua_next(state, second_result(call)); lua_pop(state, 1)) {
        const auto name = read_string(state, -2);
        if (!name) {
            notice(call,
                   formatted("skipped a variable whose name is a {}", luaL_typename(state, -2)));
            continue;
        }
        auto value = read_variable(state, *name);
        if (value)
            bytes += name->size() + read_string(state, -1).value_or("").size() +
                     outcome_limits.bytes_per_entry;
        if (value && bytes > max_environment_bytes)
            value = Error{formatted("the variables are over the limit of {} MiB",
                                    max_environment_bytes / mebibyte)};
        if (value)
            environment.emplace_back(*name, std::move(*value));
        else
            notice(call, formatted("skipped the variable {}: {}", in_quotes(*name),
                                   value.error().message));
    }
    std::ranges::sort(environment, {}, &Dictionary::value_type::first);
    return environment;
}

void read_step_init(const FinishedCall& call, Outcome& outcome) {
    read_step(call, outcome);
    const int table = second_result(call);
    if (lua_istable(call.state, table))
        outcome.value = read_environment(call);
    else if (!lua_isnil(call.state, table))
        notice(call, formatted("expected a table of env vars, got: {}",
                               luaL_typename(call.state, table)));
}

void read_inventory(const FinishedCall& call, Outcome& outcome) {
    read_reason(call, outcome);
    if (auto inventory = read_value(call.state, second_result(call), "inventory", outcome_limits))
        outcome.value = std::move(*inventory);
    else // It must not pass for an empty inventory.
        outcome = Outcome::of(Ending::error, inventory.error().message);
}

struct ResultReader {
    std::string_view function;
    void (*read)(const FinishedCall&, Outcome&);
};

constexpr std::array<ResultReader, 7> readers{{
    {switch_function::job_start, read_setup},
    {switch_function::job_complete, read_teardown},
    {switch_function::step_preinit, read_step},
    {switch_function::step_init, read_step_init},
    {switch_function::step_postfini, read_step},
    {switch_function::inventory, read_inventory},
    {switch_function::health, read_reason},
}};

void read_results(const FinishedCall& call, Outcome& outcome) {
    const auto* reader = std::ranges::find(readers, call.function, &ResultReader::function);
    if (outcome.ending == Ending::returned && reader != readers.end())
        reader->read(call, outcome);
    else if (call.function == switch_function::job_start)
        outcome.response = *encode_start_response({});
}

} // namespace

extern const KindHooks switch_hooks{.read_results = read_results};

} // namespace sluarun::lua
