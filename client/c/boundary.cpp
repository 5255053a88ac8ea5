#include "client/c/boundary.hpp"

#include <cstdio>

namespace sluarun::c {
namespace {

thread_local std::array<char, 2 * kibibyte> last_error;

} // namespace

int fail(const char* cause, const char* rest) noexcept {
    std::snprintf(last_error.data(), last_error.size(), "%s%s", cause, rest);
    return SLUARUN_ERROR;
}

Jobinfo from_c(const sluarun_jobinfo* jobinfo) {
    return jobinfo ? Jobinfo(jobinfo->value) : std::nullopt;
}

std::unique_ptr<sluarun_jobinfo> to_c(Jobinfo jobinfo) {
    if (!jobinfo)
        return nullptr;
    auto wrapped = std::make_unique<sluarun_jobinfo>();
    wrapped->value = std::move(*jobinfo);
    return wrapped;
}

} // namespace sluarun::c

const char* sluarun_last_error() {
    return sluarun::c::last_error.data();
}
