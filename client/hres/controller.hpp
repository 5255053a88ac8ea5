// The C++ API for the controller's side of HRES scripts; sluarun-hres(7) has the rules.
//
// Any thread may call any member, and none blocks. The client must be open at each request. A
// request waits for an earlier `create_contexts` or `stop`, and those two wait for all before them.
#pragma once

#include "client/hres/options.hpp"

#include <deque>
#include <map>
#include <mutex>

namespace sluarun::hres {

/// Both are optional, and are called as callbacks of the client.
struct MaintenanceHooks {
    /// The layers as they are now. Without this, a call sees them as the last one left them.
    std::function<std::vector<Layer>(const std::string& resource)> layers;

    /// After each call. The changes count whatever the verdict is.
    std::function<void(const std::string& resource, const Verdict&,
                       const std::vector<LayerChange>&)>
        maintained;
};

struct Creation {
    Verdict verdict;                   // A failure is fatal to Slurm, and leaves no context here.
    std::vector<std::string> disabled; // The resources that start with every layer disabled.
};

struct Preparation {
    Verdict verdict;
    std::string preps;          // Packed, to keep with the job.
    bool async_running = false; // Another answer follows, and the job must wait for it.
    bool dropped = false;       // A revoke or an epilog came first: only the waiting is over.
};

using Prepared = std::function<void(const Preparation&)>;

class Caller;
class Context;
class PrerunSequence;

class Controller : public std::enable_shared_from_this<Controller> {
public:
    static std::shared_ptr<Controller> make(Client& client, Options options = {},
                                            MaintenanceHooks hooks = {});

    /// Destroys the contexts that there are, makes new ones, and then starts their maintenance.
    void create_contexts(std::vector<Resource> resources,
                         std::function<void(const Creation&)> done);

    void validate(std::string resource, Pairs arguments, Done done);

    /// `preps` need only their names, layers and arguments, and may be in any order. If a pre-run
    /// fails, the revokes that are owed have been made by the time of `done`. `async_done` comes
    /// only if `done` announces it.
    void prerun(JobRecord job, std::vector<Prep> preps, Prepared done, Prepared async_done);

    /// For a job whose pre-runs succeeded, but which will not start after all.
    void revoke(JobRecord job, std::string packed_preps, Done done);

    /// For a job that started, if only to fail in an async pre-run.
    void epilog(JobRecord job, std::string packed_preps, Done done);

    /// Waits for the calls in progress, async pre-runs included, and destroys the contexts.
    void stop(Done done);

private:
    using Contexts = std::vector<std::shared_ptr<Context>>;

    /// Called when the request is over, just before it is answered.
    using Release = std::function<void()>;

    struct QueuedRequest {
        bool exclusive;
        std::function<void(Release)> begin;
    };

    Controller(std::shared_ptr<Caller> caller, MaintenanceHooks hooks);

    void submit(bool exclusive, std::function<void(Release)> begin);
    void admit();
    void create(std::vector<Resource> resources, std::function<void(const Creation&)> done);
    void destroy(Done done);
    void start_ended(std::uint32_t job_id);
    void stop_if_idle();
    bool is_starting(std::uint32_t job_id) const;
    void undo(std::string_view function, JobRecord job, std::string packed_preps, Done done);
    std::shared_ptr<Context> context_of(std::string_view resource) const;

    std::shared_ptr<Caller> caller_;
    MaintenanceHooks hooks_;

    std::mutex mutex_; // Guards `requests_`. All else belongs to the callbacks.
    std::deque<QueuedRequest> requests_;
    std::size_t active_ = 0;
    bool exclusive_ = false;

    Contexts contexts_; // In the order of their definition.
    bool open_ = false;
    std::map<std::uint32_t, std::shared_ptr<PrerunSequence>>
        starts_;                 // By job id, until their calls end.
    std::function<void()> stop_; // Waits for the async pre-runs.
};

} // namespace sluarun::hres
