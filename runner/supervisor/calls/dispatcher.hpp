// Takes each call through its stages: waiting for its script, its resident, a slot, and a child.
// Every call gets exactly one outcome.
#pragma once

#include "runner/supervisor/calls/audience.hpp"
#include "runner/supervisor/calls/call_queue.hpp"
#include "runner/supervisor/calls/call_statistics.hpp"
#include "runner/supervisor/calls/child_pool.hpp"

#include <map>

namespace sluarun {

struct Order {
    Call call; // Its resident is one from `Dispatcher::new_resident`; its script is not read.
    std::shared_ptr<Audience> audience;
    bool expires = false; // After `queue-timeout` in the queue.
    bool counted = true;  // In the statistics.

    std::function<void(const Script&)> starting;
    std::function<void(Outcome)> done;
};

class Dispatcher {
public:
    Dispatcher(Loop& loop, const Settings& settings, Log& log, ForkServerOrigin origin);

    void set_context(HostContext context) { context_ = std::move(context); }
    bool is_dry_run() const { return context_.dry_run; }

    /// Calls queue up until this. See ForkServerLink::start.
    void open(Descriptor calls_lock);

    /// While this says no, calls wait. `advance` must follow when that changes.
    std::function<bool()> may_start_calls = [] { return true; };
    void advance();

    ForkServerLink& fork_server() { return pool_.link(); }

    /// The call goes no further until it is given a script, or ended.
    CallId accept(Order&& order);
    void proceed(CallId id, ScriptPointer script);

    /// Ends a call that has not started (as `not_run`, if cancelled), or kills one that has.
    void end(CallId id, Ending ending, std::string message);

    ResidentId new_resident();
    void end_resident(ResidentId id);

    void report(Status& status) const;

    /// Sees the end of each call that is counted.
    std::function<void(const Call&, const Outcome&)> on_ended = [](const auto&...) {};

private:
    enum class Stage { needs_script, behind_resident, queued, needs_child, running };

    struct Pending {
        Pending(Loop& loop, Order given, CallTag name)
            : order(std::move(given)), tag(std::move(name)), limit(loop) {}

        Order order;
        CallTag tag;
        Stage stage = Stage::needs_script;
        ScriptPointer script;
        Child* child = nullptr;
        bool stopped = false;
        Clock::time_point since;
        Timer limit;
    };

    struct Resident {
        Child* child = nullptr;
        std::deque<CallId> calls; // Only the first goes on to the queue.
        bool ending = false;
    };

    void enqueue(Pending& call);
    void take_slot(Pending& call);
    void await_child(Pending& call);
    void run(Pending& call, Child& child);
    void child_answered(CallId id, Outcome outcome);
    void conclude(CallId id, Outcome outcome);
    Resident* resident_of(const Pending& call);
    void advance_resident(ResidentId id);
    void retire(Child& child);

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    HostContext context_;
    bool open_ = false;
    ChildPool pool_;
    CallQueue queue_;
    CallStatistics statistics_;

    std::unordered_map<CallId, Pending> calls_;
    std::set<std::pair<bool, CallId>> awaiting_child_; // Urgent ones, with false, sort first.
    std::map<ResidentId, Resident> residents_;
    CallId last_call_ = 0;
    std::uint64_t last_resident_ = 0;
};

} // namespace sluarun
