#include "client/slurm/shared/drain_reason.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>

namespace sluarun::slurm {
namespace {

constexpr std::string_view teardown_prefix = "sluarun failed: teardown of JobId=";
constexpr std::string_view inventory_prefix = "sluarun failed: inventory: ";
constexpr std::string_view postfini_prefix = "sluarun failed: postfini of JobId=";

/// A reason is repeated for every node in every listing, and sites parse those listings.
std::string fit_for_reason(std::string_view message) {
    constexpr std::size_t longest = 200;
    std::string text = printable(cut_to(message, longest));
    std::ranges::replace(text, '\t', ' ');
    return message.size() > longest ? text + "..." : text;
}

} // namespace

std::string teardown_reason(std::uint32_t job_id, std::string_view message) {
    return formatted("{}{}: {}", teardown_prefix, job_id, fit_for_reason(message));
}

std::string inventory_reason(std::string_view message) {
    return formatted("{}{}", inventory_prefix, fit_for_reason(message));
}

std::string postfini_reason(std::uint32_t job_id, std::string_view message) {
    return formatted("{}{}: {}", postfini_prefix, job_id, fit_for_reason(message));
}

DrainCause cause_of(std::string_view reason) {
    if (reason.starts_with(teardown_prefix))
        return DrainCause::teardown;
    if (reason.starts_with(inventory_prefix))
        return DrainCause::inventory;
    return reason.empty() || reason.starts_with(not_responding) ? DrainCause::unstated
                                                                : DrainCause::foreign;
}

} // namespace sluarun::slurm
