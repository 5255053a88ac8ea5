// The numbers behind the names that Slurm prints, such as RUNNING or JobHeldUser.
#include "protocol/slurm/job_record.hpp"
#include "runner/jobfile/slurm_record.hpp"
#include "runner/jobfile/state_reasons.hpp"

#include <cctype>
#include <span>

namespace sluarun::jobfile {
namespace {

struct Name {
    std::string_view text;
    std::int64_t number;
};

// A flag is printed in place of the state, so each comes with the state that it usually hides.
constexpr Name states[] = {
    {"PENDING", job_state::pending},
    {"RUNNING", job_state::running},
    {"SUSPENDED", job_state::suspended},
    {"COMPLETED", job_state::completed},
    {"CANCELLED", job_state::cancelled},
    {"FAILED", 5},
    {"TIMEOUT", 6},
    {"NODE_FAIL", 7},
    {"PREEMPTED", 8},
    {"BOOT_FAIL", 9},
    {"DEADLINE", 10},
    {"OUT_OF_MEMORY", 11},
    {"LAUNCH_FAILED", 1 << 8 | job_state::pending},
    {"REQUEUED", 1 << 10 | job_state::pending},
    {"REQUEUE_HOLD", 1 << 11 | job_state::pending},
    {"SPECIAL_EXIT", 1 << 12 | job_state::pending},
    {"RESIZING", 1 << 13 | job_state::running},
    {"CONFIGURING", job_state::configuring | job_state::running},
    {"COMPLETING", job_state::completing | job_state::completed},
    {"STOPPED", 1 << 16 | job_state::running},
    {"RECONFIG_FAIL", 1 << 17 | job_state::pending},
    {"POWER_UP_NODE", 1 << 18 | job_state::running},
    {"REVOKED", 1 << 19 | job_state::pending},
    {"REQUEUE_FED", 1 << 20 | job_state::pending},
    {"RESV_DEL_HOLD", 1 << 21 | job_state::pending},
    {"SIGNALING", 1 << 22 | job_state::running},
    {"STAGE_OUT", 1 << 23 | job_state::completed},
};

// clang-format off
constexpr Name mail_events[] = {
    {"NONE", 0}, {"BEGIN", 1}, {"END", 2}, {"FAIL", 4}, {"REQUEUE", 8},
    {"TIME_LIMIT", 16}, {"TIME_LIMIT_90", 32}, {"TIME_LIMIT_80", 64}, {"TIME_LIMIT_50", 128},
    {"TIME=100%", 16}, {"TIME=90%", 32}, {"TIME=80%", 64}, {"TIME=50%", 128},
    {"STAGE_OUT", 256}, {"ARRAY_TASKS", 512},
    {"INVALID_DEPEND", 1024}, {"INVALID_DEPENDENCY", 1024},
};

constexpr Name profiles[] = {
    {"NOT_SET", 0}, {"NONE", 1}, {"ENERGY", 2}, {"TASK", 4}, {"LUSTRE", 8}, {"NETWORK", 16},
};

// JSON tells with whom the nodes are shared, where "none" means an exclusive job.
constexpr Name exclusivities[] = {
    {"NO", 0}, {"NODE", 1}, {"USER", 2}, {"MCS", 3}, {"TOPO", 4},
    {"oversubscribe", 0}, {"none", 1},
};

// Older releases print the exclusivity under this key.
constexpr Name sharings[] = {
    {"NO", 0}, {"YES", 1}, {"OK", 2}, {"USER", 0}, {"MCS", 0}, {"TOPO", 0},
};

constexpr Name frequencies[] = {
    {"Low", 0x80000001}, {"Medium", 0x80000002}, {"High", 0x80000003}, {"Highm1", 0x80000004},
    {"Conservative", 0x88000000}, {"OnDemand", 0x84000000}, {"Performance", 0x82000000},
    {"PowerSave", 0x81000000}, {"UserSpace", 0x80800000}, {"SchedUtil", 0x80400000},
};

constexpr std::pair<FieldForm, std::span<const Name>> names_by_form[] = {
    {FieldForm::state, states}, {FieldForm::mail_events, mail_events},
    {FieldForm::profiles, profiles}, {FieldForm::exclusivity, exclusivities},
    {FieldForm::sharing, sharings}, {FieldForm::frequency, frequencies},
};
// clang-format on

bool same_name(std::string_view left, std::string_view right) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return std::ranges::equal(left, right, {}, lower, lower);
}

std::optional<std::int64_t> look_up(FieldForm form, std::string_view name) {
    if (form == FieldForm::reason)
        for (const std::string_view& reason : state_reasons)
            if (same_name(reason, name))
                return &reason - std::begin(state_reasons);
    for (const auto& [listed_form, names] : names_by_form)
        if (listed_form == form)
            for (const Name& known : names)
                if (same_name(known.text, name))
                    return known.number;
    return std::nullopt;
}

} // namespace

std::optional<std::int64_t> number_named(FieldForm form,
                                         const std::vector<std::string_view>& names) {
    std::optional<std::int64_t> total;
    for (const std::string_view name : names) {
        const auto number = look_up(form, name);
        if (!number)
            continue;
        // A job's state is named first; the names after it add only their flags.
        const bool flags_only = total && form == FieldForm::state;
        total = total.value_or(0) | (flags_only ? *number & ~job_state::base_mask : *number);
    }
    return total;
}

} // namespace sluarun::jobfile
