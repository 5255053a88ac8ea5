#include "client/slurm/slurmctld.hpp"

#include "client/slurm/daemon.hpp"
#include "client/slurm/requests.hpp"
#include "protocol/text.hpp"

namespace sluarun::slurm {
namespace {

std::string_view variable(char** variables, std::string_view name_and_equals) {
    for (; variables && *variables; ++variables)
        if (const std::string_view entry = *variables; entry.starts_with(name_and_equals))
            return entry.substr(name_and_equals.size());
    return {};
}

/// Looks up symbols that are of use only all together.
struct Binder {
    const char* missing = nullptr;

    template <typename T>
    void operator()(T*& pointer, const char* name) {
        pointer = daemon_symbol<T>(name);
        if (!pointer)
            missing = name;
    }
};

} // namespace

std::optional<Slurmctld::StandingReasons> Slurmctld::StandingReasons::bind() {
    StandingReasons bound;
    Binder need;
    need(bound.any_reboot_awaited, "want_nodes_reboot");
    need(bound.nodes_in_service, "avail_node_bitmap");
    need(bound.index_of, "node_name_get_inx");
    need(bound.has, "slurm_bit_test");
    need(bound.find, "find_node_record");
    bound.old_add_to_reason = daemon_symbol<void(OpaqueNode*, char*)>("set_node_reboot_reason");
    if (!bound.old_add_to_reason)
        need(bound.add_to_reason, "set_node_reason");
    return need.missing ? std::nullopt : std::optional(bound);
}

void Slurmctld::StandingReasons::give_way(char* node, char* reason) const {
    const int index = index_of(node);
    if (index < 0 || !*nodes_in_service || has(*nodes_in_service, index) == 0)
        return;
    char* text = *any_reboot_awaited ? reason : nullptr;
    if (old_add_to_reason)
        old_add_to_reason(find(node), text);
    else
        add_to_reason(find(node), text, std::time(nullptr));
}

Result<Slurmctld> Slurmctld::bind(bool defers_scheduling) {
    Slurmctld bound;
    Binder need;
    need(bound.control_time_, "control_time");
    need(bound.job_variables_, "job_common_env_vars");
    need(bound.free_variables_, "env_array_free");
    need(bound.drain_nodes_, "drain_nodes");
    bound.is_node_down_ = daemon_symbol<bool(char*)>("is_node_down");
    bound.standing_reasons_ = StandingReasons::bind();
    if (!defers_scheduling)
        bound.schedule_now_ = daemon_symbol<void(bool)>("schedule");
    bound.schedule_soon_ = daemon_symbol<void()>("queue_job_scheduler");
    // 22.05 hands no callbacks to a plugin that a reconfigure has added.
    bound.callbacks_ = {daemon_symbol<Callback>("prep_prolog_slurmctld_callback"),
                        daemon_symbol<Callback>("prep_epilog_slurmctld_callback")};
    if (need.missing)
        return Error{formatted("this slurmctld does not export {}", need.missing)};
    return bound;
}

bool Slurmctld::in_control() const {
    return __atomic_load_n(control_time_, __ATOMIC_RELAXED) != 0;
}

JobNotice Slurmctld::notice_of(OpaqueJob* job) const {
    char** variables = job_variables_(job, false);
    JobNotice notice{parse_number<std::uint32_t>(variable(variables, "SLURM_JOB_ID=")).value_or(0),
                     std::string(variable(variables, "SLURM_JOB_NODELIST="))};
    free_variables_(variables);
    if (notice.nodes == "(null)")
        notice.nodes.clear();
    return notice;
}

void Slurmctld::drain(const NodeNames& nodes, std::string reason, uid_t by) const {
    // A node that is down keeps its reason, so we could never tell that the drain was ours.
    NodeNames up;
    for (std::string node : nodes)
        if (!is_node_down_ || !is_node_down_(node.data()))
            up.push_back(std::move(node));
    if (standing_reasons_)
        for (std::string& node : up)
            standing_reasons_->give_way(node.data(), reason.data());
    if (!up.empty())
        drain_nodes_(comma_separated(up).data(), reason.data(), by);
}

void Slurmctld::answer_prolog(std::uint32_t job_id, bool succeeded) const {
    constexpr int exited_with_one = 1 << 8;
    callbacks_.prolog(succeeded ? 0 : exited_with_one, job_id, false);
}

void Slurmctld::answer_epilog(std::uint32_t job_id) const {
    callbacks_.epilog(0, job_id, false);
    // Slurm looks for a next job when a node's epilog completes a job, but not when ours does.
    if (schedule_now_)
        schedule_now_(false);
    else if (schedule_soon_)
        schedule_soon_();
}

} // namespace sluarun::slurm
