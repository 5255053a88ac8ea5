#include "runner/lua/interpreter.hpp"

#include "protocol/base/text.hpp"
#include "runner/lua/definitions.hpp"
#include "runner/lua/failure.hpp"
#include "runner/lua/from_lua.hpp"
#include "runner/lua/globals.hpp"
#include "runner/lua/harness.hpp"
#include "runner/lua/kind.hpp"
#include "runner/lua/machine.hpp"
#include "runner/lua/protect.hpp"
#include "runner/lua/proxies.hpp"
#include "runner/lua/to_lua.hpp"

#include <cstdio>

#include <sys/random.h>
#include <unistd.h>

namespace sluarun::lua {
namespace {

// The bottom of the stack, between calls.
enum Slot { message_handler = 1, top_level };

// In the registry, since a script may use the globals of these names for something else.
constexpr const char* slurm_key = "sluarun.slurm";
constexpr const char* sluarun_key = "sluarun.sluarun";

void publish(lua_State* state, const char* global, const char* registry_key) {
    lua_pushvalue(state, -1);
    lua_setglobal(state, global);
    lua_setfield(state, LUA_REGISTRYINDEX, registry_key);
}

/// What luaL_loadfile would compile. The newline of a # line stays, to keep the line numbers.
std::string_view without_preamble(std::string_view text) {
    text = without_byte_order_mark(text);
    if (!text.starts_with('#'))
        return text;
    text.remove_prefix(first_line(text).size());
    return text.starts_with("\n" LUA_SIGNATURE) ? text.substr(1) : text;
}

std::string_view cluster_name(const Invocation& invocation, const HostContext& context) {
    if (!context.cluster.empty())
        return context.cluster;
    for (const Argument& argument : invocation.arguments)
        if (const auto* job = std::get_if<JobRecord>(&argument))
            return job->text("cluster");
    return {};
}

/// Slurm calls nothing in a script that lacks a required function.
std::optional<Outcome> check_required(lua_State* state, ScriptKind kind, std::string_view path) {
    ScriptFacts facts;
    for (std::string& name : defined_functions(state, kind))
        facts.functions.push_back({std::move(name)});
    const std::string missing = contract_of(kind).missing_from(facts);
    if (missing.empty())
        return std::nullopt;
    return Outcome::of(Ending::load_failed, formatted("{}: {}", path, missing));
}

// These three may raise.

void finish_slurm_table(lua_State* state, const Invocation& invocation,
                        const HostContext& context) {
    lua_getfield(state, LUA_REGISTRYINDEX, slurm_key);
    if (const std::string_view cluster = cluster_name(invocation, context); !cluster.empty())
        push_text(state, cluster);
    else
        lua_pushnil(state);
    lua_setfield(state, -2, "CLUSTER_NAME");
    hooks_of(invocation.kind).adjust_slurm_table(state);
    lua_pop(state, 1);
}

void update_sluarun_table(lua_State* state, const Invocation& invocation,
                          const HostContext& context) {
    lua_getfield(state, LUA_REGISTRYINDEX, sluarun_key);
    lua_pushinteger(state, invocation.attempt);
    lua_setfield(state, -2, "attempt");
    lua_pushboolean(state, context.dry_run);
    lua_setfield(state, -2, "dry_run");
    lua_pop(state, 1);
}

/// Pushes the arguments, the function and the arguments again: the call consumes the second set,
/// and the first outlasts even an error. Pushes nothing if the function is undefined.
void push_call(lua_State* state, const Invocation& invocation) {
    const char* name = invocation.function.c_str();
    if (lua_getglobal(state, name) == LUA_TNIL) {
        lua_pop(state, 1);
        return;
    }
    if (!is_callable(state))
        luaL_error(state, "attempt to call a %s value (global '%s')", luaL_typename(state, 1),
                   name);
    for (const Argument& argument : invocation.arguments)
        push_argument(state, argument);
    const int count = lua_gettop(state) - 1;
    luaL_checkstack(state, count + LUA_MINSTACK, "too many arguments");
    lua_rotate(state, 1, -1);
    for (int index = 1; index <= count; ++index)
        lua_pushvalue(state, index);
}

Outcome call_function(const Invocation& invocation, FinishedCall& call, bool harnessed) {
    lua_State* state = call.state;
    if (!protect(state, [&] { push_call(state, invocation); }))
        return take_failure(state, Ending::error);
    if (lua_gettop(state) == top_level)
        return Outcome::of(Ending::undefined);

    // The room is there already, so this cannot fail: it only claims it for this frame.
    lua_checkstack(state, LUA_MINSTACK / 2);
    const int count = static_cast<int>(invocation.arguments.size());
    call.arguments = top_level + 1;
    if (harnessed) {
        tell_harness(state, "calling", call.arguments, count);
        watch_return(state, true);
    }
    const int status = lua_pcall(state, count, results_kept, message_handler);
    watch_return(state, false);
    if (status != LUA_OK)
        return take_failure(state, Ending::error);
    call.results = call.arguments + count;
    return {.ending = Ending::returned,
            .code = read_code(state, call.results),
            .truthy = lua_toboolean(state, call.results) != 0};
}

} // namespace

struct Interpreter::State {
    explicit State(std::size_t memory_limit) : machine(memory_limit) {}

    /// Sets what the script may read of this call, and runs the top level the first time.
    std::optional<Outcome> load(const Invocation& invocation, const HostContext& context);

    Machine machine;
    std::string path;
    bool loaded = false;
    std::optional<Outcome> load_failure = Outcome::of(Ending::load_failed, "there is no script");
};

std::optional<Outcome> Interpreter::State::load(const Invocation& invocation,
                                                const HostContext& context) {
    lua_State* state = machine.state();
    const auto describe_call = [&] {
        update_sluarun_table(state, invocation, context);
        if (!loaded)
            finish_slurm_table(state, invocation, context);
        if (context.harness)
            begin_harness(state, *context.harness, invocation);
    };
    if (load_failure)
        return load_failure;
    if (!protect(state, describe_call))
        return take_failure(state, Ending::error);
    if (std::exchange(loaded, true))
        return std::nullopt;

    lua_pushvalue(state, top_level);
    machine.is_loading = true;
    if (lua_pcall(state, 0, 1, message_handler) != LUA_OK)
        load_failure = take_failure(state, Ending::load_failed);
    else if (const int code = read_code(state, -1).value_or(0); code != 0)
        load_failure =
            Outcome::of(Ending::load_failed, formatted("{}: returned {} on load", path, code));
    machine.is_loading = false;
    if (Process* process = machine.process())
        process->end_if_fork(load_failure.value_or(Outcome()));
    lua_settop(state, top_level);
    if (!load_failure && !invocation.function.empty())
        load_failure = check_required(state, invocation.kind, path);
    if (context.harness && !load_failure)
        tell_harness(state, "loaded");
    return load_failure;
}

// Unprotected: this takes a tenth of the smallest memory limit.
Interpreter::Interpreter(std::size_t memory_limit) : state_(std::make_unique<State>(memory_limit)) {
    lua_State* state = state_->machine.state();
    push_slurm_table(state);
    publish(state, "slurm", slurm_key);
    push_sluarun_table(state);
    publish(state, "sluarun", sluarun_key);
    lua_register(state, "slurm_backtrace_on_error", add_traceback);
    replace_os_exit(state);
    prepare_reading(state);
    remember_builtins(state);
    lua_pushcfunction(state, add_traceback);
    lua_settop(state, top_level);
}

Interpreter::~Interpreter() = default;

void Interpreter::compile(std::string_view path, std::string_view text) {
    lua_State* state = state_->machine.state();
    state_->path = path;
    state_->loaded = false;
    state_->load_failure.reset();

    lua_settop(state, message_handler);
    text = without_preamble(text);
    if (luaL_loadbuffer(state, text.data(), text.size(), ("@" + state_->path).c_str()) != LUA_OK) {
        // Even if memory ran out, none of the script ran, so there is nothing to undo.
        state_->load_failure = take_failure(state, Ending::load_failed);
        state_->load_failure->out_of_memory = false;
        lua_settop(state, top_level);
    }

    // A collection writes to every object. After this one, the next is due only when a child has
    // doubled the heap.
    lua_gc(state, LUA_GCCOLLECT);
}

void Interpreter::enter_child(Process& process) {
    state_->machine.attach(process);
    lua_State* state = state_->machine.state();
    lua_Integer seed = 0;
    // Early in a boot there may be no entropy; the process id still tells children apart.
    std::ignore = ::getrandom(&seed, sizeof seed, GRND_NONBLOCK);
    protect(state, [&] {
        lua_getglobal(state, "math");
        lua_getfield(state, -1, "randomseed");
        lua_pushinteger(state, seed);
        lua_pushinteger(state, ::getpid());
        lua_call(state, 2, 0);
    });
    lua_settop(state, top_level);
}

Outcome Interpreter::call(const Invocation& invocation, const HostContext& context) {
    lua_State* state = state_->machine.state();
    state_->machine.recover_memory();
    state_->machine.leases = invocation.leases;
    std::optional<Outcome> failure = state_->load(invocation, context);
    if (invocation.function.empty())
        return failure ? std::move(*failure) : list_definitions(state, top_level);

    FinishedCall finished{.state = state, .function = invocation.function};
    const bool harnessed = context.harness.has_value();
    auto defined = failure ? std::vector<std::string>() : defined_functions(state, invocation.kind);
    Outcome outcome =
        failure ? std::move(*failure) : call_function(invocation, finished, harnessed);
    hooks_of(invocation.kind).read_results(finished, outcome);
    outcome.defined = std::move(defined);
    if (harnessed && finished.arguments != 0)
        tell_harness(state, finished.results != 0 ? "returned" : "raised", finished.results,
                     finished.results != 0 ? results_kept : 0);
    lua_settop(state, top_level);
    return outcome;
}

Outcome Interpreter::close(Outcome outcome) {
    Machine& machine = state_->machine;
    machine.outcome = std::move(outcome);
    machine.run_finalizers();
    std::fflush(nullptr);
    return std::move(*machine.outcome);
}

} // namespace sluarun::lua
