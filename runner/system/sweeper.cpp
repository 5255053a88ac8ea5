#include "runner/system/sweeper.hpp"

#include "runner/system/process_tree.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

namespace sluarun {
namespace {

constexpr std::size_t max_named_programs = 8;
constexpr int left_nothing = W_EXITCODE(left_nothing_status, 0);

void kill_tree(pid_t root) {
    for (const Descendant& process : Descendant::tree_of(root))
        process.signal(SIGKILL);
}

} // namespace

Sweeper::Sweeper(Duration kill_wait, Duration patience)
    : kill_wait_(kill_wait), patience_(patience) {
    // A shell that executes us may leave us its background jobs, or the reader of our log.
    for (const pid_t inherited : own_children())
        left_alone_.insert(inherited);
}

Sweeper::Sweep& Sweeper::sweep_of(ChildId child, pid_t pid) {
    const Sweep fresh{
        .report = {child, left_nothing}, .pid = pid, .reaped = pid == 0, .began = Clock::now()};
    return sweeps_.try_emplace(child, fresh).first->second;
}

void Sweeper::stop(ChildId child) {
    if (sweeps_.contains(child))
        return;
    const auto living =
        std::ranges::find_if(children_, [&](const auto& entry) { return entry.second == child; });
    if (living == children_.end())
        sweep_of(child, 0);
    else
        terminate(living->first, {&sweep_of(child, living->first)});
}

void Sweeper::stop_all() {
    for (const auto& [pid, child] : children_)
        if (!sweeps_.contains(child))
            terminate(pid, {&sweep_of(child, pid)});
}

void Sweeper::terminate(pid_t root, const std::vector<Sweep*>& owners) {
    for (const Descendant& process : Descendant::tree_of(root)) {
        bool is_new = false;
        for (Sweep* owner : owners) {
            if (!owner->members.insert(process.pid).second)
                continue;
            is_new = true;
            auto& names = owner->report.killed_programs;
            if (process.pid != owner->pid && names.size() < max_named_programs)
                names.push_back(process.name);
        }
        if (is_new) {
            // In this order a stopped process runs no further than its handler.
            process.signal(SIGTERM);
            process.signal(SIGCONT);
        }
    }
}

/// Returns whether any process had ended.
bool Sweeper::reap() {
    bool any = false;
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0; any = true) {
        left_alone_.erase(pid);
        const auto child = children_.extract(pid);
        if (child && (status != left_nothing || sweeps_.contains(child.mapped()))) {
            Sweep& sweep = sweep_of(child.mapped(), pid);
            sweep.reaped = true;
            sweep.report.wait_status = status;
        }
    }
    return any;
}

/// A stray that has left its process group, and was never seen below a child, may be that of any
/// child that has ended. Then all of those wait for it.
void Sweeper::assign(pid_t stray) {
    const pid_t group = ::getpgid(stray);
    std::vector<Sweep*> known;
    std::vector<Sweep*> possible;
    for (auto& [child, sweep] : sweeps_) {
        if (sweep.members.contains(stray) || sweep.pid == group)
            known.push_back(&sweep);
        if (sweep.reaped)
            possible.push_back(&sweep);
    }
    const std::vector<Sweep*>& owners = known.empty() ? possible : known;
    for (Sweep* owner : owners)
        owner->strays.push_back(stray);
    if (std::ranges::any_of(owners, [&](Sweep* owner) { return !owner->members.contains(stray); }))
        terminate(stray, owners);
}

std::vector<Swept> Sweeper::advance() {
    reap();
    if (sweeps_.empty())
        return {};

    // A process that ends during the listing hands us children that the list may lack.
    std::vector<pid_t> listed;
    do
        listed = own_children();
    while (reap());

    for (auto& [child, sweep] : sweeps_)
        sweep.strays.clear();
    for (const pid_t pid : listed)
        if (!children_.contains(pid) && !left_alone_.contains(pid))
            assign(pid);

    std::vector<Swept> finished;
    for (auto& [child, sweep] : sweeps_) {
        std::vector<pid_t> left = sweep.strays;
        if (!sweep.reaped)
            left.push_back(sweep.pid);
        const Duration age = Clock::now() - sweep.began;
        sweep.killing = age >= kill_wait_;
        if (sweep.killing)
            std::ranges::for_each(left, kill_tree);
        if (!left.empty() && age >= patience_) {
            sweep.report.gave_up = true;
            left_alone_.insert(left.begin(), left.end());
            if (!sweep.reaped)
                children_.erase(sweep.pid);
        }
        if (left.empty() || sweep.report.gave_up)
            finished.push_back(sweep.report);
    }
    for (const Swept& swept : finished)
        sweeps_.erase(swept.child);
    return finished;
}

std::optional<Sweeper::Clock::time_point> Sweeper::next_deadline() const {
    std::optional<Clock::time_point> earliest;
    for (const auto& [child, sweep] : sweeps_) {
        const auto due = sweep.began + (sweep.killing ? patience_ : kill_wait_);
        earliest = std::min(earliest.value_or(due), due);
    }
    return earliest;
}

} // namespace sluarun
