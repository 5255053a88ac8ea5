#include "protocol/calls/outcome.hpp"

#include "protocol/base/text.hpp"

#include <array>

namespace sluarun {

std::string_view to_string(Ending ending) {
    constexpr std::array names{"returned",  "undefined", "error",     "load_failed", "exited",
                               "signalled", "timed_out", "cancelled", "lost",        "not_run"};
    return names.at(static_cast<std::size_t>(ending));
}

Outcome Outcome::of(Ending ending, std::string message) {
    return {.ending = ending, .message = std::move(message)};
}

Outcome Outcome::not_run(NotRun why, std::string message) {
    return {.why_not_run = why, .message = std::move(message)};
}

std::string code_text(const Outcome& outcome) {
    if (outcome.asks_for_later())
        return "sluarun.LATER";
    return outcome.code ? std::to_string(*outcome.code) : "no numeric code";
}

std::string describe(const Outcome& outcome) {
    const std::string cause(first_line(outcome.message));
    if (outcome.ending == Ending::undefined)
        return "not defined";
    if (outcome.ending != Ending::returned)
        return cause.empty() ? std::string(to_string(outcome.ending)) : cause;
    const std::string result = "returned " + code_text(outcome);
    return cause.empty() ? result : formatted("{}: {}", result, cause);
}

std::string not_run_in_time(Duration queue_timeout, std::string_view cause) {
    return formatted("not run within queue-timeout ({} s): {}", decimal(to_seconds(queue_timeout)),
                     cause);
}

std::string gone_missing(std::string_view function) {
    return formatted("{} was defined and now is not: is the script or a module cut short?",
                     function);
}

} // namespace sluarun
