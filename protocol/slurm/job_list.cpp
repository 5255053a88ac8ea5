#include "protocol/slurm/job_list.hpp"

#include "protocol/base/text.hpp"

namespace sluarun {

Result<> check_list_size(std::size_t jobs) {
    constexpr std::size_t most = 500'000;
    if (jobs > most)
        return Error{formatted("the list is over the limit of {} jobs", most)};
    return {};
}

} // namespace sluarun
