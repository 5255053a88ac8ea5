#include "client/slurm/node_keeper.hpp"

#include "client/slurm/daemon.hpp"
#include "client/slurm/requests.hpp"

#include <algorithm>

namespace sluarun::slurm {
namespace {

using namespace std::chrono_literals;

// A node is mostly unsettled for as long as its Epilog runs, be that milliseconds or minutes.
constexpr Duration shortest_unsettled = 10ms;
constexpr Duration longest_unsettled = 250ms;
constexpr Duration after_failure = 1s;
constexpr Duration while_watchful = 5s;

/// Every round lists all nodes, so on a large cluster rounds must leave the controller time for
/// other work. Edits that come meanwhile share the next one.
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

NodeKeeper::NodeKeeper() : thread_([this] { keep(); }) {}

NodeKeeper::~NodeKeeper() {
    stop();
    thread_.join();
}

void NodeKeeper::edit(const std::function<void(DrainBook&)>& change) {
    const std::lock_guard lock(mutex_);
    change(book_);
    if (book_.revision() > planned_)
        wake_.notify_one();
}

void NodeKeeper::when_settled(NodeNames nodes, std::function<void()> done) {
    const std::lock_guard lock(mutex_);
    waiters_.push_back({book_.revision(), std::move(nodes), std::move(done)});
    has_new_waiter_ = true;
    wake_.notify_one();
}

void NodeKeeper::stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    wake_.notify_one();
}

void NodeKeeper::keep() {
    const auto is_due = [this] {
        return stopped_ || has_new_waiter_ || book_.revision() > planned_;
    };
    std::unique_lock lock(mutex_);
    while (!stopped_) {
        const auto began = std::chrono::steady_clock::now();
        const std::optional<Duration> recheck = make_round(lock);
        wake_.wait_for(lock, rest_after(std::chrono::steady_clock::now() - began),
                       [this] { return stopped_; });
        if (recheck)
            wake_.wait_for(lock, *recheck, is_due);
        else
            wake_.wait(lock, is_due);
    }
}

std::optional<Duration> NodeKeeper::make_round(std::unique_lock<std::mutex>& lock) {
    const bool has_news = has_new_waiter_ || book_.revision() > planned_;
    while_unsettled_ =
        has_news ? shortest_unsettled : std::min(2 * while_unsettled_, longest_unsettled);
    const DrainBook::Revision seen = planned_ = book_.revision();
    has_new_waiter_ = false;
    const auto nodes = unlocked(lock, list_nodes);
    if (!nodes) {
        log(LogLevel::verbose, nodes.error().message);
        return after_failure;
    }

    DrainPlan plan = book_.plan(*nodes, seen);
    bool failed = false;
    for (const auto& entry : plan.changes) {
        if (stopped_)
            return std::nullopt;
        const auto done = unlocked(lock, [&] { return change_nodes(entry.second, entry.first); });
        if (done)
            continue;
        // It is tried again, but no job is kept waiting for that.
        log(LogLevel::error, done.error().message);
        failed = true;
        for (const std::string& node : entry.second)
            plan.unsettled.erase(node);
    }

    if (stopped_)
        return std::nullopt;
    const auto is_unsettled = [&](const std::string& node) {
        return plan.unsettled.contains(node);
    };
    std::erase_if(waiters_, [&](const Waiter& waiter) {
        if (waiter.revision > seen || std::ranges::any_of(waiter.nodes, is_unsettled))
            return false;
        waiter.done();
        return true;
    });

    if (failed)
        return after_failure;
    if (!plan.changes.empty())
        return Duration::zero();
    if (!plan.unsettled.empty())
        return while_unsettled_;
    return plan.watchful ? std::optional(while_watchful) : std::nullopt;
}

} // namespace sluarun::slurm
