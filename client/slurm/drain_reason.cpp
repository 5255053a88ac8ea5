#include "client/slurm/drain_reason.hpp"

#include "protocol/text.hpp"

#include <algorithm>
#include <array>

namespace sluarun::slurm {
namespace {

constexpr std::string_view hold_prefix = "sluarun hold: teardown of JobId=";
constexpr std::string_view teardown_prefix = "sluarun failed: teardown of JobId=";
constexpr std::string_view inventory_prefix = "sluarun failed: inventory: ";
constexpr std::string_view postfini_prefix = "sluarun failed: postfini of JobId=";

/// A reason is repeated for every node in every listing, and sites parse those listings.
std::string fit_for_reason(std::string_view message) {
    constexpr std::size_t longest = 200;
    std::string text = printable(message.substr(0, longest));
    std::ranges::replace(text, '\t', ' ');
    return message.size() > longest ? text + "..." : text;
}

/// Drops the notes before our first part. What follows that may be a script's text.
std::string_view from_our_part(std::string_view reason) {
    constexpr std::string_view opening = "sluarun ";
    if (reason.starts_with(opening))
        return reason;
    const std::size_t place = reason.find(formatted("{}{}", between_notes, opening));
    return place == std::string_view::npos ? reason : reason.substr(place + between_notes.size());
}

} // namespace

std::string hold_reason(std::uint32_t job_id) {
    return formatted("{}{}", hold_prefix, job_id);
}

std::string teardown_reason(std::uint32_t job_id, std::string_view message) {
    return formatted("{}{}: {}", teardown_prefix, job_id, fit_for_reason(message));
}

std::string inventory_reason(std::string_view message) {
    return formatted("{}{}", inventory_prefix, fit_for_reason(message));
}

std::string postfini_reason(std::uint32_t job_id, std::string_view message) {
    return formatted("{}{}: {}", postfini_prefix, job_id, fit_for_reason(message));
}

bool amounts_to(std::string_view reason, std::string_view ours) {
    reason = from_our_part(reason);
    return reason == ours || reason.starts_with(formatted("{}{}", ours, between_notes));
}

DrainCause DrainCause::of(std::string_view reason) {
    reason = from_our_part(reason);
    constexpr std::array<std::pair<std::string_view, Kind>, 2> of_jobs{
        {{hold_prefix, Kind::hold}, {teardown_prefix, Kind::teardown}}};
    for (const auto& [prefix, kind] : of_jobs) {
        if (!reason.starts_with(prefix))
            continue;
        const std::string_view rest = reason.substr(prefix.size());
        const std::size_t end = std::min(rest.find(':'), rest.find(between_notes));
        if (const auto job_id = parse_number<std::uint32_t>(rest.substr(0, end)))
            return {kind, *job_id};
    }
    if (reason.starts_with(inventory_prefix))
        return {Kind::inventory};
    return {reason.empty() || reason.starts_with(not_responding) ? Kind::unstated : Kind::foreign};
}

} // namespace sluarun::slurm
