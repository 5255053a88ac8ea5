#include "protocol/kinds/switch/owner_text.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"

namespace sluarun {

constexpr const char* see_the_log = "the administrators' log has the cause";

std::string words_for_owner(const Outcome& outcome) {
    constexpr std::size_t longest = 1024;
    std::vector<std::string_view> parts = mapped(outcome.user_messages, trimmed);
    // A reason may be what xpcall has made of an error, so its later lines stay behind.
    if (const auto reason = first_line(outcome.message); outcome.ending == Ending::returned &&
                                                         !reason.empty() &&
                                                         !std::ranges::contains(parts, reason))
        parts.push_back(reason);
    return printable(cut_to(joined(parts, "; "), longest));
}

std::string owner_text(std::string_view what, std::string_view why) {
    return why.empty() ? std::string(what) : formatted("{}: {}", what, why);
}

std::string failure_for_owner(const Outcome& setup) {
    const std::string words = words_for_owner(setup);
    return owner_text(setup.ending == Ending::timed_out ? "the setup of the job's network timed out"
                                                        : "the job's network could not be set up",
                      words.empty() ? see_the_log : words);
}

std::string_view cause_for_owner(std::string_view cause) {
    return cause.starts_with("returned ") || cause.starts_with("timed out ") ? cause : see_the_log;
}

} // namespace sluarun
