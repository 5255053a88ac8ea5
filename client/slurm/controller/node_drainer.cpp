#include "client/slurm/controller/node_drainer.hpp"

#include "client/slurm/shared/daemon.hpp"
#include "client/slurm/shared/requests.hpp"

#include <algorithm>

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration longest_wait = 5s;

/// Every round lists all nodes, so on a large cluster rounds must leave the controller time for
/// other work. News that comes meanwhile shares the next one.
Duration rest_after(Duration round) {
    return std::min<Duration>(3 * round, 1s);
}

template <typename Work>
auto unlocked(std::unique_lock<std::mutex>& lock, Work work) {
    lock.unlock();
    auto result = work();
    lock.lock();
    return result;
}

} // namespace

NodeDrainer::NodeDrainer(std::mutex& mutex, const NodeHolds& holds)
    : mutex_(mutex), holds_(holds), thread_([this] { keep(); }) {}

NodeDrainer::~NodeDrainer() {
    thread_.join();
}

void NodeDrainer::follow(const NodeHolds::Decisions& decisions) {
    wake_if(state_.follow(decisions));
}

void NodeDrainer::set_bad_nodes(const std::vector<BadNode>& nodes) {
    wake_if(state_.set_bad_nodes(nodes));
}

void NodeDrainer::when_drained(NodeNames nodes, std::function<void()> done) {
    if (!state_.is_due_on(nodes))
        return done();
    waiters_.push_back({std::move(nodes), Clock::now() + longest_wait, std::move(done)});
}

void NodeDrainer::stop() {
    stopped_ = true;
    wake_.notify_one();
}

void NodeDrainer::wake_if(bool plan_is_due) {
    has_news_ = has_news_ || plan_is_due;
    if (plan_is_due)
        wake_.notify_one();
}

void NodeDrainer::keep() {
    const auto is_due = [this] { return stopped_ || has_news_; };
    std::unique_lock lock(mutex_);
    for (std::optional<Duration> recheck;;) {
        if (recheck)
            wake_.wait_for(lock, *recheck, is_due);
        else
            wake_.wait(lock, is_due);
        const auto began = Clock::now();
        if (!stopped_)
            recheck = make_round(lock);
        if (stopped_)
            return;
        for (DrainWaiter& waiter : std::exchange(waiters_, {}))
            if (state_.is_due_on(waiter.nodes) && Clock::now() < waiter.deadline)
                waiters_.push_back(std::move(waiter));
            else
                waiter.done();
        wake_.wait_for(lock, rest_after(Clock::now() - began), [this] { return stopped_; });
    }
}

std::optional<Duration> NodeDrainer::make_round(std::unique_lock<std::mutex>& lock) {
    // An Epilog may take milliseconds or minutes.
    between_epilog_checks_ = std::exchange(has_news_, false)
                                 ? 10ms
                                 : std::min<Duration>(2 * between_epilog_checks_, 250ms);
    auto nodes = unlocked(lock, list_nodes);
    if (!nodes) {
        log(LogLevel::verbose, nodes.error().message);
        return 1s;
    }
    // 22.05 does not list a cloud node that is powered down.
    for (const std::string& name : state_.missing_from(*nodes))
        if (auto node = unlocked(lock, [&] { return load_node(name); }))
            nodes->push_back(std::move(*node));

    const DrainPlan plan = state_.plan(*nodes, holds_);
    bool failed = false;
    for (const auto& entry : plan.changes) {
        if (stopped_)
            return std::nullopt;
        const auto done = unlocked(lock, [&] { return change_nodes(entry.second, entry.first); });
        if (!done)
            log(LogLevel::error, done.error().message);
        failed = failed || !done;
    }
    if (!plan.changes.empty())
        return failed ? 1s : 0s;
    if (plan.awaits_epilog)
        return between_epilog_checks_;
    return plan.awaits_boot ? std::optional<Duration>(2s) : std::nullopt;
}

} // namespace sluarun::slurm
