#include "runner/supervisor/calls/inspector.hpp"

#include "protocol/text.hpp"

namespace sluarun {
namespace {

using Role = ScriptFunction::Role;

ScriptFacts facts_from(const Value& globals) {
    ScriptFacts facts;
    if (const auto* functions = globals.as<Dictionary>())
        for (const auto& [name, line] : *functions) {
            const auto* number = line.as<std::int64_t>();
            facts.functions.push_back({name, number ? static_cast<std::int32_t>(*number) : 0});
        }
    return facts;
}

std::string missing_functions(const ScriptFacts& facts, ScriptKind kind) {
    const auto functions = functions_of(kind);
    for (const ScriptFunction& function : functions)
        if (function.role == Role::required && !facts.defines(function.name))
            return formatted("it does not define {}, which is required", function.name);
    if (std::ranges::none_of(functions,
                             [&](auto function) { return facts.defines(function.name); }))
        return formatted("it defines none of the functions, such as {}", functions.front().name);
    return {};
}

struct Inspector : std::enable_shared_from_this<Inspector> {
    Dispatcher* dispatcher = nullptr;
    ScriptPointer script;
    ScriptKind kind{};
    std::shared_ptr<Audience> audience;
    std::function<void(Inspection)> done;

    ResidentId resident{};
    Inspection found;
    std::deque<std::string_view> questions;

    void call(std::string_view function, std::function<void(Outcome)> then) {
        dispatcher->submit({.call = {.invocation = {kind, std::string(function)},
                                     .resident = resident,
                                     .urgent = true},
                            .audience = audience,
                            .is_inspection = true,
                            .script = [given = script] { return given; },
                            .done = std::move(then)});
    }

    void loaded(Outcome outcome) {
        found.facts = facts_from(std::exchange(outcome.value, {}));
        found.outcome = std::move(outcome);
        if (found.outcome.ending != Ending::returned)
            return finish(describe(found.outcome));
        for (const ScriptFunction& function : functions_of(kind))
            if (function.role == Role::question && found.facts.defines(function.name))
                questions.push_back(function.name);
        ask_next();
    }

    void ask_next() {
        if (questions.empty())
            return finish(missing_functions(found.facts, kind));
        call(questions.front(), std::bind_front(&Inspector::answered, shared_from_this()));
    }

    void answered(Outcome outcome) {
        const std::string_view question = questions.front();
        questions.pop_front();
        // A Lua error is a no, as in Slurm. A hang or a crash would have taken slurmctld with it.
        if (outcome.ending != Ending::returned && outcome.ending != Ending::error) {
            found.outcome = std::move(outcome);
            return finish(formatted("{}: {}", question, describe(found.outcome)));
        }
        if (outcome.truthy)
            found.facts.affirmed.emplace_back(question);
        ask_next();
    }

    void finish(std::string problem) {
        dispatcher->end_resident(resident);
        found.problem = std::move(problem);
        done(std::move(found));
    }
};

} // namespace

void inspect(Dispatcher& dispatcher, ScriptPointer script, ScriptKind kind,
             std::shared_ptr<Audience> audience, std::function<void(Inspection)> done) {
    const auto inspector = std::make_shared<Inspector>();
    inspector->dispatcher = &dispatcher;
    inspector->script = std::move(script);
    inspector->kind = kind;
    inspector->audience = std::move(audience);
    inspector->done = std::move(done);
    inspector->resident = dispatcher.new_resident();
    inspector->call({}, std::bind_front(&Inspector::loaded, inspector));
}

} // namespace sluarun
