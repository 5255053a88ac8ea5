// Takes one job through the HRES calls as Slurm would, on one node and with one task a step.
#pragma once

#include "client/hres/controller.hpp"
#include "client/hres/node.hpp"
#include "runner/cli/dry_run/answer.hpp"
#include "runner/cli/dry_run/dry_run.hpp"
#include "runner/cli/hres/request.hpp"

namespace sluarun::cli {

class ResourceDriver {
public:
    ResourceDriver(DryRun& run, const Console& console, ResourcesFile file);

    /// From the creation of the contexts to their end. Afterwards no call is open. A `movable` job
    /// goes to another node if the scripts have disabled its layer.
    void run(const std::vector<ResourceRequest>& requests, std::uint32_t steps, bool movable);

    /// What Slurm would do with the job.
    const std::string& fate() const { return fate_; }

    const std::string& packed_preps() const { return preps_; }

private:
    hres::Options options();
    void maintained(const std::string& name, const std::vector<hres::LayerChange>& changes);
    ResourceDefinition& definition_of(const std::string& name);

    bool create_contexts();
    std::optional<std::vector<hres::Prep>> submit(const std::vector<ResourceRequest>& requests);
    void start(std::vector<hres::Prep> preps, std::uint32_t steps);
    void run_on_node(std::uint32_t steps);
    void run_task(std::uint32_t step);

    bool goes_on();
    void fail(std::string fate);
    bool passes(const hres::Verdict& verdict, std::string_view consequence);

    template <typename T>
    T await(Answer<T>& answer);

    /// Calls a member of `host` with a callback as its last argument, and waits for that.
    template <typename T = hres::Verdict, typename Host, typename Member, typename... Arguments>
    T ask(Host& host, Member member, const Arguments&... arguments);

    /// Unless the user has given up on cleaning up.
    template <typename... Request>
    hres::Verdict undo(Request&&... request);

    Client& client_;
    ResourcesFile file_;
    JobReport& report_;
    CallRecorder& recorder_;
    const Console& console_;
    std::uint32_t step_ = 0;
    std::shared_ptr<hres::Controller> controller_;
    hres::Node node_;

    std::map<std::string, Answer<bool>> first_maintenance_;
    std::string preps_ = hres::pack_preps({});
    std::string fate_ = "The job ran.";
    bool wound_up_ = false; // Only for callbacks.
};

} // namespace sluarun::cli
