// One function's round over a job's resources: whose turn it is, and what the verdicts add up to.
#pragma once

#include "protocol/kinds/hres/contract.hpp"

namespace sluarun::hres {

/// 0 for success, 1 for a failure that leaves the node in service, 2 for one that drains it.
int severity(int code);

/// No failure stops a round of such a function.
bool undoes(std::string_view function);

class Round {
public:
    /// The resources are numbered from 0, in the order of their definition. `function` is one of
    /// the constants.
    Round(std::string_view function, std::size_t resources);

    /// Nothing once the round is over.
    std::optional<std::size_t> turn() const;

    /// Ends the turn.
    void record(Verdict verdict);

    const Verdict& result() const { return result_; }

    /// After failed pre-runs: how many resources, counted from the first, need a revoke.
    std::size_t to_revoke() const { return taken_ - (result_.cut_short ? 0 : 1); }

private:
    std::string_view function_;
    std::size_t resources_;
    std::size_t taken_ = 0;
    bool stopped_ = false;
    Verdict result_;
};

} // namespace sluarun::hres
