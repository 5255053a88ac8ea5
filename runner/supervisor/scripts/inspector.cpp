#include "runner/supervisor/scripts/inspector.hpp"

#include "protocol/base/text.hpp"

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

std::string missing_functions(const ScriptFacts& facts, const Contract& contract) {
    std::string missing = contract.missing_from(facts);
    if (!missing.empty() || contract.describes(facts))
        return missing;
    return formatted("it defines none of the functions, such as {}", contract.functions[0].name);
}

struct Inspector : std::enable_shared_from_this<Inspector> {
    Dispatcher* dispatcher = nullptr;
    ScriptPointer script;
    bool accepts_other_kinds = false;
    std::shared_ptr<CallObserver> observer;
    std::function<void(Inspection)> done;

    ResidentId resident{};
    Inspection found;
    std::deque<std::string_view> questions;

    void call(std::string_view function, std::function<void(Outcome)> then) {
        dispatcher->submit({.call = {.invocation = {found.kind, std::string(function)},
                                     .resident = resident,
                                     .urgent = true},
                            .observer = observer,
                            .needs_slot = false,
                            .is_inspection = true,
                            .script = [given = script] { return given; },
                            .done = std::move(then)});
    }

    void loaded(Outcome outcome) {
        found.facts = facts_from(std::exchange(outcome.value, {}));
        found.outcome = std::move(outcome);
        if (found.outcome.ending != Ending::returned)
            return finish(describe(found.outcome));
        for (const ScriptKind other : all_kinds())
            if (accepts_other_kinds && !contract_of(found.kind).describes(found.facts) &&
                contract_of(other).describes(found.facts))
                found.kind = other;
        for (const ScriptFunction& function : contract_of(found.kind).functions)
            if (function.role == Role::question && found.facts.defines(function.name))
                questions.push_back(function.name);
        ask_next();
    }

    void ask_next() {
        if (questions.empty())
            return finish(missing_functions(found.facts, contract_of(found.kind)));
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

void inspect(Dispatcher& dispatcher, ScriptPointer script, const InspectionTarget& target,
             std::shared_ptr<CallObserver> observer, std::function<void(Inspection)> done) {
    const auto inspector = std::make_shared<Inspector>();
    inspector->dispatcher = &dispatcher;
    inspector->script = std::move(script);
    inspector->found.kind = target.kind;
    inspector->accepts_other_kinds = target.accepts_other_kinds;
    inspector->observer = std::move(observer);
    inspector->done = std::move(done);
    inspector->resident = dispatcher.new_resident();
    inspector->call({}, std::bind_front(&Inspector::loaded, inspector));
}

} // namespace sluarun
