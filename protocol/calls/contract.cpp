#include "protocol/calls/contract.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"

#include <algorithm>
#include <utility>

namespace sluarun {

using Role = ScriptFunction::Role;

bool ScriptFacts::defines(std::string_view function) const {
    return std::ranges::contains(functions, function, &Global::name);
}

bool ScriptFacts::affirms(std::string_view question) const {
    return std::ranges::contains(affirmed, question);
}

const ScriptFunction* Contract::find(std::string_view function) const {
    const auto found = std::ranges::find(functions, function, &ScriptFunction::name);
    return found == functions.end() ? nullptr : &*found;
}

std::vector<std::string_view> Contract::names() const {
    return mapped(functions, &ScriptFunction::name);
}

bool Contract::is_question(std::string_view function) const {
    return find(function) && find(function)->role == Role::question;
}

bool Contract::passed(std::string_view function, const Outcome& outcome) const {
    return (find(function) ? find(function)->passed : has_answered)(function, outcome);
}

ShownResult Contract::show(std::string_view function, const Outcome& outcome) const {
    const ScriptFunction* known = find(function);
    return known && known->show ? known->show(function, outcome) : ShownResult();
}

bool Contract::describes(const ScriptFacts& script) const {
    return std::ranges::any_of(functions, [&](const ScriptFunction& function) {
        return function.role != Role::extension && script.defines(function.name);
    });
}

std::string Contract::missing_from(const ScriptFacts& script) const {
    std::vector<std::string_view> missing;
    for (const ScriptFunction& function : functions)
        if (function.role == Role::required && !script.defines(function.name))
            missing.push_back(function.name);
    return missing.empty() ? "" : "it lacks required functions: " + joined(missing);
}

std::vector<ScriptKind> all_kinds() {
    std::vector<ScriptKind> kinds;
    for (int kind = 1; kind <= std::to_underlying(ScriptKind::last); ++kind)
        kinds.push_back(static_cast<ScriptKind>(kind));
    return kinds;
}

bool has_answered(std::string_view, const Outcome& outcome) {
    return outcome.ending == Ending::returned || outcome.ending == Ending::undefined;
}

ShownResult show_answer(std::string_view, const Outcome& outcome) {
    return {{{"answer", outcome.ending == Ending::returned && outcome.truthy}}};
}

} // namespace sluarun
