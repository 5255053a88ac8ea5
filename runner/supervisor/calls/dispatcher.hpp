// Takes each call through its stages: waiting for its resident, a slot, its script, and a child.
// Every call gets exactly one outcome.
#pragma once

#include "runner/supervisor/calls/call_observer.hpp"
#include "runner/supervisor/calls/call_queue.hpp"
#include "runner/supervisor/calls/call_statistics.hpp"
#include "runner/supervisor/calls/child_supply.hpp"
#include "runner/supervisor/log/log.hpp"

#include <deque>
#include <map>
#include <unordered_map>

namespace sluarun {

struct CallOrder {
    Call call; // Its resident is one from `Dispatcher::new_resident`; its script is not read.
    std::shared_ptr<CallObserver> observer;

    /// Ends all of its waiting. Without one it waits for a slot for as long as the calls before it
    /// take, and only its wait from then on is limited.
    std::optional<Clock::time_point> deadline;

    bool needs_slot = true;     // Not if the calls in the slots may be waiting for it.
    bool is_inspection = false; // It is then not counted.

    /// Once the call has its slot. Must lead to `script_is_ready`. Unset, the script is ready.
    std::function<void(CallId)> await_script;
    /// Asked as the call starts, and for the cause when it has waited too long.
    std::function<Result<ScriptPointer>()> script;

    std::function<void(const Script&)> starting;
    std::function<void(Outcome)> done;
    Lender lender;
};

class Dispatcher {
public:
    Dispatcher(Loop& loop, const Settings& settings, Log& log, ChildSupply& children);

    void set_context(HostContext context) { context_ = std::move(context); }
    bool is_dry_run() const { return context_.dry_run; }

    /// While this gives a reason, calls wait. `advance` must follow when that changes.
    std::function<std::string_view()> obstacle = [] { return ""; };
    void advance();

    CallId submit(CallOrder&& order);

    /// The call's `script` now has an answer that is up to date. The call may have ended.
    void script_is_ready(CallId id);
    bool has(CallId id) const { return calls_.contains(id); }

    /// Ends a call that has not started as `not_run`. Returns false if it has started.
    bool withdraw(CallId id, std::string message);

    /// No call starts until `act` is done, so the slot of one that it withdraws goes to no other.
    void without_starting(const std::function<void()>& act);

    /// Withdraws the call, or kills it.
    void cancel(CallId id);

    ResidentId new_resident();
    void end_resident(ResidentId id);

    void report(Status& status) const;

    /// Sees the end of each call but inspections.
    std::function<void(const Call&, const Outcome&)> on_ended = [](const auto&...) {};

private:
    enum class Stage { behind_resident, queued, needs_script, needs_child, running };

    struct Pending {
        Pending(Loop& loop, CallOrder given, CallTag name)
            : order(std::move(given)), tag(std::move(name)), limit(loop) {}

        CallOrder order;
        CallTag tag;
        Stage stage = Stage::behind_resident;
        ScriptPointer script; // Once it has been given to a child.
        CallProcess* child = nullptr;
        bool stopped = false;
        Clock::time_point since = Clock::now(); // Its arrival, its slot, and then its start.
        Timer limit;
    };

    struct Resident {
        CallProcess* child = nullptr;
        ScriptPointer script;     // The one that the child has loaded.
        std::deque<CallId> calls; // Only the first goes on to the queue.
        bool ending = false;
    };

    bool advance_one();
    void enqueue(Pending& call);
    void take_slot(Pending& call);
    void find_child(Pending& call);
    void await_child(Pending& call);
    void keep_deadline(Pending& call);
    std::pair<NotRun, std::string> cause_of_wait(const Pending& call) const;
    void run(Pending& call, CallProcess& child, ScriptPointer script);
    void child_answered(CallId id, Outcome outcome);
    void conclude(CallId id, Outcome outcome);
    Resident* resident_of(const Pending& call);
    void advance_resident(ResidentId id);
    void retire(Resident& resident);

    Loop& loop_;
    const Settings& settings_;
    Log& log_;
    ChildSupply& children_;
    HostContext context_;
    CallQueue queue_;
    CallStatistics statistics_;

    std::unordered_map<CallId, Pending> calls_;
    std::deque<CallId> without_slot_;                  // Those that would be in the queue.
    std::deque<CallId> with_script_;                   // Some may have ended.
    std::set<std::pair<bool, CallId>> awaiting_child_; // Urgent ones, with false, sort first.
    std::map<ResidentId, Resident> residents_;
    CallId last_call_ = 0;
    std::uint64_t last_resident_ = 0;
    bool advancing_ = false;
};

} // namespace sluarun
