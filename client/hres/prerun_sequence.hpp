// One attempt to start a job: its pre-runs, its async pre-runs, and the revokes if one fails.
// For the client's callbacks only.
#pragma once

#include "client/hres/context.hpp"

namespace sluarun::hres {

struct Allocation {
    std::shared_ptr<Context> context;
    Prep prep;
};

/// A round of revokes or of epilogs.
void undo_allocations(std::string_view function, const JobRecord& job,
                      std::vector<Allocation> allocations, Done done);

class PrerunSequence : public std::enable_shared_from_this<PrerunSequence> {
public:
    struct Answers {
        Prepared prepared;
        Prepared async_done;
        std::function<void()> ended; // After the last of those.
    };

    explicit PrerunSequence(JobRecord job) : job_(std::move(job)) {}

    void add(std::shared_ptr<Context> context, Prep prep, std::uint32_t plugin_id);
    void run(Answers answers);

    Sluid sluid() const { return job_.sluid(); }

    bool has_ended() const { return answered_ && async_calls_ == 0; }

    /// Hands over the preps that are owed an undo, once the pre-runs have ended. Whatever the async
    /// pre-runs deliver after that is dropped.
    using Undo = std::function<void(std::vector<Prep>)>;
    void overtake(Undo undo);

private:
    void prerun(std::size_t index, Done next);
    void async_prerun(std::size_t index);
    void answer(const Verdict& verdict);
    void report_end();
    Call call_of(std::string_view function, std::size_t index) const;
    std::vector<Prep> preps() const;
    std::string packed() const;

    JobRecord job_;
    std::vector<Allocation> allocations_;
    Answers answers_;
    std::vector<Undo> early_undos_;

    std::size_t async_calls_ = 0;
    Verdict async_verdict_; // The first failure.
    bool async_begun_ = false;
    bool answered_ = false;
    bool overtaken_ = false;
    bool failed_ = false;
};

} // namespace sluarun::hres
