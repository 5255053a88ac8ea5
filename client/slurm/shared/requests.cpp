#include "client/slurm/shared/requests.hpp"

#include "client/slurm/shared/job_info.hpp"
#include "client/slurm/shared/job_start.hpp"
#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"

#include <memory>
#include <span>

namespace sluarun::slurm {
namespace {

// Without SHOW_LOCAL, a second request asks about federations.
constexpr std::uint16_t everything_here = SHOW_ALL | SHOW_LOCAL;

/// A job_submit plugin may refuse with any number, so only those known to pass are listed.
bool will_pass(int error) {
    constexpr std::array others{EAGAIN,     EINTR,    EPIPE,    ECONNREFUSED,
                                ECONNRESET, ENOTCONN, ETIMEDOUT};
    constexpr int first_of_sockets = 5000;
    return (error >= SLURM_UNEXPECTED_MSG_ERROR && error < SLURM_NO_CHANGE_IN_DATA) ||
           (error >= first_of_sockets && error <= SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT) ||
           error == ESLURM_IN_STANDBY_MODE || error == ESLURM_IN_STANDBY_USE_BACKUP ||
           release::awaits_accounting(error) || std::ranges::contains(others, error);
}

/// `code` is what a function of the API has just returned.
int error_of(int code) {
    return code >= SLURM_SUCCESS ? code : errno;
}

Result<> checked(int code, std::string_view purpose) {
    if (code == SLURM_SUCCESS)
        return {};
    const int error = error_of(code);
    return Error{formatted("cannot {}: {}", purpose,
                           error == SLURM_ERROR ? "Slurm refuses" : ::slurm_strerror(error)),
                 will_pass(error)};
}

/// `load` is given the place for Slurm's answer.
template <typename Answer>
Result<std::shared_ptr<Answer>> fetch(std::string_view purpose, void (*free)(Answer*), auto load) {
    Answer* answer = nullptr;
    return checked(load(&answer), purpose).transform([&](auto) {
        return std::shared_ptr<Answer>(answer, free);
    });
}

template <typename Item, typename Collect>
Result<std::vector<Item>> from_all_jobs(Collect collect) {
    const auto load = [](auto answer) { return ::slurm_load_jobs(0, answer, everything_here); };
    return fetch("list the jobs", ::slurm_free_job_info_msg, load).transform([&](const auto& jobs) {
        std::vector<Item> items;
        for (const job_info_t& job : std::span(jobs->job_array, jobs->record_count))
            collect(job, items);
        return items;
    });
}

NodeState state_of(const node_info_t& node) {
    const auto has = [&](std::uint64_t flags) { return (node.node_state & flags) != 0; };
    const std::uint32_t base = node.node_state & NODE_STATE_BASE;
    const bool has_job = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED;
    return {.name = node.name,
            .reason = node.reason ? node.reason : "",
            .drained = has(NODE_STATE_DRAIN | NODE_STATE_FAIL),
            .down = base == NODE_STATE_DOWN,
            .unresponsive = has(NODE_STATE_NO_RESPOND),
            .completing = has(NODE_STATE_COMPLETING),
            .powering_up = has_job && has(NODE_STATE_POWERING_UP | NODE_STATE_POWERED_DOWN),
            .pinned = has(NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED |
                          NODE_STATE_INVALID_REG)};
}

std::vector<NodeState> states_in(const std::shared_ptr<node_info_msg_t>& nodes) {
    return std::span(nodes->node_array, nodes->record_count) |
           std::views::filter(&node_info_t::name) | std::views::transform(state_of) |
           std::ranges::to<std::vector>();
}

} // namespace

Result<JobRecord> load_job(std::uint32_t job_id, Detail detail) {
    const auto jobs = fetch("load the job", ::slurm_free_job_info_msg, [&](auto answer) {
        return (::slurm_load_job)(answer, release::whole_job(job_id),
                                  everything_here |
                                      (detail == Detail::with_resources ? SHOW_DETAIL : 0));
    });
    if (!jobs)
        return jobs.error();
    // The id of an array or of a heterogeneous job brings all of its parts.
    for (const job_info_t& job : std::span((*jobs)->job_array, (*jobs)->record_count))
        if (release::job_id(job) == job_id)
            return detail == Detail::brief ? brief_of(job) : record_of(job);
    return Error{"cannot load the job: the controller has no such record"};
}

Result<> set_admin_comment(std::uint32_t job_id, std::string text) {
    job_desc_msg_t update;
    ::slurm_init_job_desc_msg(&update);
    release::job_id(update) = job_id;
    update.admin_comment = text.data();
    const int code = ::slurm_update_job(&update);
    if (error_of(code) == ESLURM_JOB_FINISHED)
        return {}; // It has no steps to come.
    return checked(code, "set AdminComment, which a job_submit plugin must allow SlurmUser");
}

Result<> notify_job(std::uint32_t job_id, std::string text) {
    return checked((::slurm_notify_job)(release::whole_job(job_id), text.data()), "notify the job");
}

bool has_batch_step(const JobRecord& job) {
    std::string host(job.text("batch_host"));
    slurm_step_id_t step{};
    step.job_id = job.job_id();
    step.step_id = SLURM_BATCH_SCRIPT;
    step.step_het_comp = NO_VAL;
    job_step_stat_response_msg_t* answer = nullptr;
    const auto version = static_cast<std::uint16_t>(job.integer("start_protocol_ver"));
    const bool is_there = !host.empty() && ::slurm_job_step_stat(&step, host.data(), version,
                                                                 &answer) == SLURM_SUCCESS;
    ::slurm_job_step_stat_response_msg_free(answer);
    return is_there;
}

Result<std::vector<ListedJob>> list_jobs() {
    return from_all_jobs<ListedJob>(
        [](const job_info_t& job, auto& listed) { listed.push_back(listing_of(job)); });
}

Result<std::vector<JobRecord>> list_running_jobs() {
    return from_all_jobs<JobRecord>([](const job_info_t& job, auto& listed) {
        if (has_its_nodes(job.job_state))
            listed.push_back(brief_of(job));
    });
}

Result<std::vector<std::string>> list_partitions() {
    const auto load = [](auto to) { return ::slurm_load_partitions(0, to, everything_here); };
    return fetch("list the partitions", ::slurm_free_partition_info_msg, load)
        .transform([](const auto& answer) {
            return mapped(std::span(answer->partition_array, answer->record_count),
                          [](const auto& partition) { return std::string(partition.name); });
        });
}

Result<std::vector<NodeState>> list_nodes() {
    const auto load = [](auto answer) { return ::slurm_load_node(0, answer, everything_here); };
    return fetch("list the nodes", ::slurm_free_node_info_msg, load).transform(states_in);
}

Result<NodeState> load_node(std::string name) {
    const auto load = [&](auto answer) {
        return ::slurm_load_node_single(answer, name.data(), everything_here);
    };
    const auto nodes =
        fetch("load the node", ::slurm_free_node_info_msg, load).transform(states_in);
    if (!nodes)
        return nodes.error();
    if (nodes->empty())
        return Error{"cannot load the node: the controller has no such record"};
    return nodes->front();
}

Result<> change_nodes(const NodeNames& nodes, NodeChange change) {
    const bool draining = change.action == NodeChange::Action::drain;
    std::string names = joined(nodes, ",");
    const std::string purpose =
        formatted("{} {}", draining ? "drain" : "undrain", in_quotes(names));
    update_node_msg_t update;
    ::slurm_init_update_node_msg(&update);
    update.node_names = names.data();
    // Not RESUME, which would also bring back a node that is down.
    update.node_state = draining ? NODE_STATE_DRAIN : NODE_STATE_UNDRAIN;
    update.reason = change.reason.empty() ? nullptr : change.reason.data();
    return checked(::slurm_update_node(&update), purpose);
}

} // namespace sluarun::slurm
