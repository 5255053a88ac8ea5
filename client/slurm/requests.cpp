#include "client/slurm/requests.hpp"

#include "client/slurm/job_info.hpp"
#include "protocol/text.hpp"

#include <memory>
#include <span>

namespace sluarun::slurm {
namespace {

// Without SHOW_LOCAL, a second request asks about federations.
constexpr std::uint16_t everything_here = SHOW_ALL | SHOW_LOCAL;

using Jobs = std::unique_ptr<job_info_msg_t, decltype(&::slurm_free_job_info_msg)>;
using Nodes = std::unique_ptr<node_info_msg_t, decltype(&::slurm_free_node_info_msg)>;

bool is_refusal(int error) {
    constexpr int first_of_slurmctld = 2000;
    constexpr int last_of_slurmctld = 2999;
    return error >= first_of_slurmctld && error <= last_of_slurmctld &&
           error != ESLURM_IN_STANDBY_MODE && error != ESLURM_IN_STANDBY_USE_BACKUP &&
           !release::awaits_accounting(error);
}

Result<> ask(std::string_view purpose, const std::function<int()>& request,
             const Persistence& persist = {}) {
    for (int failures = 1;; ++failures) {
        const int code = request();
        if (code == SLURM_SUCCESS)
            return {};
        const int error = code > 0 ? code : errno;
        if (is_refusal(error) || !persist || !persist(failures))
            return Error{formatted("cannot {}: {}", purpose, ::slurm_strerror(error))};
    }
}

NodeState state_of(const node_info_t& node) {
    const auto has = [&](std::uint64_t flags) { return (node.node_state & flags) != 0; };
    return {.name = node.name,
            .reason = node.reason ? node.reason : "",
            .drained = has(NODE_STATE_DRAIN | NODE_STATE_FAIL),
            .down = (node.node_state & NODE_STATE_BASE) == NODE_STATE_DOWN,
            .unresponsive = has(NODE_STATE_NO_RESPOND),
            .completing = has(NODE_STATE_COMPLETING),
            .pinned = has(NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED |
                          NODE_STATE_INVALID_REG)};
}

} // namespace

Result<JobRecord> load_job(std::uint32_t job_id, Detail detail, const Persistence& persist) {
    job_info_msg_t* answer = nullptr;
    const std::uint16_t flags = everything_here | (detail == Detail::with ? SHOW_DETAIL : 0);
    const auto request = [&] { return release::load_job(&answer, job_id, flags); };
    if (const auto asked = ask("load the job", request, persist); !asked)
        return asked.error();
    // The id of an array or of a heterogeneous job brings all of its parts.
    const Jobs jobs(answer, ::slurm_free_job_info_msg);
    for (const job_info_t& job : std::span(jobs->job_array, jobs->record_count))
        if (release::job_id(job) == job_id)
            return record_of(job);
    return Error{"cannot load the job: the controller has no such record"};
}

Result<> set_admin_comment(std::uint32_t job_id, std::string text, const Persistence& persist) {
    job_desc_msg_t update;
    ::slurm_init_job_desc_msg(&update);
    release::job_id(update) = job_id;
    update.admin_comment = text.data();
    return ask("set AdminComment", [&] { return ::slurm_update_job(&update); }, persist);
}

Result<std::vector<ListedJob>> list_jobs() {
    job_info_msg_t* answer = nullptr;
    const auto request = [&] { return ::slurm_load_jobs(0, &answer, everything_here); };
    if (const auto asked = ask("list the jobs", request); !asked)
        return asked.error();
    const Jobs jobs(answer, ::slurm_free_job_info_msg);
    std::vector<ListedJob> listed;
    for (const job_info_t& job : std::span(jobs->job_array, jobs->record_count))
        listed.push_back(listing_of(job));
    return listed;
}

Result<std::vector<NodeState>> list_nodes() {
    node_info_msg_t* answer = nullptr;
    const auto request = [&] { return ::slurm_load_node(0, &answer, everything_here); };
    if (const auto asked = ask("list the nodes", request); !asked)
        return asked.error();
    const Nodes nodes(answer, ::slurm_free_node_info_msg);
    std::vector<NodeState> listed;
    for (const node_info_t& node : std::span(nodes->node_array, nodes->record_count))
        if (node.name)
            listed.push_back(state_of(node));
    return listed;
}

Result<NodeState> load_node(std::string name) {
    node_info_msg_t* answer = nullptr;
    const auto request = [&] {
        return ::slurm_load_node_single(&answer, name.data(), everything_here);
    };
    if (const auto asked = ask("load the node", request); !asked)
        return asked.error();
    const Nodes nodes(answer, ::slurm_free_node_info_msg);
    if (nodes->record_count == 0 || !nodes->node_array->name)
        return Error{"cannot load the node: the controller has no such record"};
    return state_of(*nodes->node_array);
}

Result<> change_nodes(const NodeNames& nodes, NodeChange change, const Persistence& persist) {
    const bool draining = change.action == NodeChange::Action::drain;
    std::string names = comma_separated(nodes);
    update_node_msg_t update;
    ::slurm_init_update_node_msg(&update);
    update.node_names = names.data();
    // Not RESUME, which would also bring back a node that is down.
    update.node_state = draining ? NODE_STATE_DRAIN : NODE_STATE_UNDRAIN;
    update.reason = change.reason.empty() ? nullptr : change.reason.data();
    return ask(
        formatted("{} {}", draining ? "drain" : "undrain", in_quotes(names)),
        [&] { return ::slurm_update_node(&update); }, persist);
}

std::string comma_separated(const NodeNames& nodes) {
    std::string names;
    for (const std::string& node : nodes)
        names += (names.empty() ? "" : ",") + node;
    return names;
}

} // namespace sluarun::slurm
