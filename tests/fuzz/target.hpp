// A parser under test: what must hold for any input, and good inputs to start from.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace sluarun::fuzz {

struct Target {
    std::string_view name;
    void (*check)(std::string_view input);
    std::vector<std::string> (*seeds)();
};

extern const Target pack_target, messages_target, job_file_target, hostlist_target, records_target;
inline constexpr std::array targets{&pack_target, &messages_target, &job_file_target,
                                    &hostlist_target, &records_target};

inline void require(bool holds, const char* property) {
    if (!holds)
        throw std::logic_error(std::string("it is not true that ") + property);
}

/// A stream as a reader might get it: in pieces whose size the input's first byte chooses.
inline std::vector<std::string_view> in_pieces(std::string_view input) {
    std::vector<std::string_view> pieces;
    for (std::string_view rest = input; !rest.empty(); rest.remove_prefix(pieces.back().size())) {
        const std::size_t choice = static_cast<unsigned char>(input.front());
        pieces.push_back(rest.substr(0, 1 + choice * choice / 8));
    }
    return pieces;
}

} // namespace sluarun::fuzz
