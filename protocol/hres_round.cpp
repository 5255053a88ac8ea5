#include "protocol/hres_round.hpp"

#include <algorithm>

namespace sluarun::hres {
namespace {

enum class OnFailure {
    stop,  // It is the result.
    rank,  // The first of the highest severity is the result.
    go_on, // The result is -1.
};

struct Rule {
    std::string_view function;
    bool undoes;
    OnFailure on_failure;
};

constexpr std::array<Rule, 10> rules{{
    {function::create_context, false, OnFailure::stop},
    {function::destroy_context, false, OnFailure::go_on},
    {function::prerun, false, OnFailure::stop},
    {function::revoke, true, OnFailure::go_on},
    {function::epilog, true, OnFailure::go_on},
    {function::node_job_prolog, false, OnFailure::rank},
    {function::node_job_epilog, true, OnFailure::rank},
    {function::task_prolog, false, OnFailure::rank},
    {function::user_task_prolog, false, OnFailure::rank},
    {function::task_epilog, true, OnFailure::rank},
}};

Rule rule_of(std::string_view function) {
    const auto* rule = std::ranges::find(rules, function, &Rule::function);
    return rule == rules.end() ? Rule{function, false, OnFailure::stop} : *rule;
}

} // namespace

int severity(int code) {
    if (code == code::success)
        return 0;
    return code == code::remote_fail ? 1 : 2;
}

bool undoes(std::string_view function) {
    return rule_of(function).undoes;
}

Round::Round(std::string_view function, std::size_t resources)
    : function_(function), resources_(resources) {}

std::optional<std::size_t> Round::turn() const {
    if (stopped_ || taken_ == resources_)
        return std::nullopt;
    return undoes(function_) ? resources_ - 1 - taken_ : taken_;
}

void Round::record(Verdict verdict) {
    ++taken_;
    if (verdict.ok())
        return;
    const Rule rule = rule_of(function_);
    stopped_ = rule.on_failure == OnFailure::stop ||
               (rule.on_failure == OnFailure::rank && verdict.cancelled && !rule.undoes);
    if (rule.on_failure == OnFailure::go_on)
        verdict.code = code::error;
    if (severity(verdict.code) > severity(result_.code))
        result_ = std::move(verdict);
}

} // namespace sluarun::hres
