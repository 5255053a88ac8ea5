// Node list expressions.
#include "protocol/slurm/hostlist.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"
#include "tests/fuzz/target.hpp"

namespace sluarun::fuzz {
namespace {

void check(std::string_view input) {
    const auto count = count_hosts(input);
    if (!count) {
        require(!expand_hostlist(input), "what cannot be counted is not expanded");
        require(printable(count.error().message) == count.error().message,
                "a refusal is one printable line");
        return;
    }
    require(*count <= max_hosts, "the limit holds");
    const auto twice = count_hosts(formatted("{},{}", input, input));
    require(twice ? *twice == 2 * *count : 2 * *count > max_hosts, "the counts of lists add up");

    constexpr std::size_t most_expanded = 500; // More would only slow the search.
    if (*count > most_expanded)
        return;
    const std::vector<std::string> hosts = *expand_hostlist(input);
    require(hosts.size() == *count, "there are as many hosts as were counted");
    std::string joined;
    for (const std::string& host : hosts)
        joined += host + ',';
    const auto again = expand_hostlist(joined);
    require(again && *again == hosts, "the hosts, joined by commas, are the same list");
}

std::vector<std::string> seeds() {
    return {"n[08-11],gpu[1-2]-ib", "r[1-3]c[0,7-9]n[098-101] login\tn[5-]", "a[1-65536]b[1-16]",
            "n[18446744073709551614-18446744073709551615]", std::string(254, 'n') + "[8-9]"};
}

} // namespace

const Target hostlist_target{"hostlist", check, seeds};

} // namespace sluarun::fuzz
