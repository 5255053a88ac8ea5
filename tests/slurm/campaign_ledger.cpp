#include "tests/slurm/campaign_ledger.hpp"

#include "protocol/base/text.hpp"
#include "protocol/slurm/hostlist.hpp"

#include <algorithm>
#include <sstream>

namespace sluarun::test {
namespace {

struct Line {
    std::size_t number = 0;
    std::string kind, job, nodes, fourth, token;
};

struct Setup {
    Line line;
    std::size_t torn_down_at = SIZE_MAX;

    bool is_open() const { return torn_down_at == SIZE_MAX; }
};

bool overlap(const std::string& one, const std::string& other) {
    const std::vector<std::string> ours = *expand_hostlist(one);
    const std::vector<std::string> theirs = *expand_hostlist(other);
    return std::ranges::find_first_of(ours, theirs) != ours.end();
}

// A job that has been ended may still write for a moment, by when its nodes can have a new owner.
// So what a job saw is judged by how things stood when it was allocated.
class Judge {
public:
    void read(const Line& line) {
        ++verdict.counts[line.kind];
        if (line.kind == "allocated")
            allocated(line);
        else if (line.kind == "setup")
            set_up(line);
        else if (line.kind == "torn-down")
            torn_down(line);
        else if (line.kind == "ran")
            ran(line);
        else if (line.kind == "step")
            stepped(line);
        else
            offend(line, "is no known line");
    }

    void finish() {
        for (const auto& [token, setup] : setups_)
            if (setup.is_open())
                offend(setup.line, "was never torn down");
    }

    LedgerVerdict verdict;

private:
    void offend(const Line& line, std::string_view what) {
        verdict.violations.push_back(formatted("line {}: {} of job {} on {} {}", line.number,
                                               line.kind, line.job, line.nodes, what));
    }

    const Setup* other_on(const Line& line, std::size_t before) const {
        for (const auto& [token, setup] : setups_)
            if (setup.is_open() && token != line.token && setup.line.number < before &&
                overlap(setup.line.nodes, line.nodes))
                return &setup;
        return nullptr;
    }

    void allocated(const Line& line) {
        allocated_at_[line.job] = line.number;
        if (const Setup* other = other_on(line, line.number); other && other->line.job != line.job)
            ++verdict.counts["handed over"];
    }

    void set_up(const Line& line) {
        if (const Setup* other = other_on(line, line.number))
            offend(line, "met the run of job " + other->line.job);
        setups_[line.token] = {line};
    }

    void torn_down(const Line& line) {
        for (auto& [token, setup] : setups_)
            if (setup.is_open() && setup.line.fourth == line.fourth)
                setup.torn_down_at = line.number;
    }

    void ran(const Line& line) {
        const std::size_t allocation = allocated_at_[line.job];
        if (const Setup* other = other_on(line, allocation))
            offend(line, "met the run of job " + other->line.job);
        const auto own = setups_.find(line.token);
        const bool has_own = own != setups_.end() && own->second.line.job == line.job &&
                             overlap(own->second.line.nodes, line.nodes) &&
                             own->second.torn_down_at > allocation;
        if (line.fourth == "net" ? !has_own : line.token != "-")
            offend(line, "had the wrong jobinfo");
    }

    /// The script of a start that Slurm forgot may still launch a step, which joins the next start.
    void stepped(const Line& line) {
        const auto of_batch = setups_.find(line.fourth);
        const auto own = setups_.find(line.token);
        const bool is_later = of_batch != setups_.end() && own != setups_.end() &&
                              own->second.line.job == line.job &&
                              own->second.line.number > of_batch->second.line.number;
        if (line.token != line.fourth && !is_later)
            offend(line, "had the wrong jobinfo");
    }

    std::map<std::string, Setup> setups_; // By token.
    std::map<std::string, std::size_t> allocated_at_;
};

} // namespace

LedgerVerdict judge_ledger(const std::vector<std::string>& lines) {
    Judge judge;
    for (std::size_t number = 0; const std::string& text : lines) {
        Line line{++number};
        std::istringstream(text) >> line.kind >> line.job >> line.nodes >> line.fourth >>
            line.token;
        judge.read(line);
    }
    judge.finish();
    return judge.verdict;
}

} // namespace sluarun::test
