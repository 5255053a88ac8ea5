// The start and the end of a call's output, in bounded memory however much there is.
#pragma once

#include "protocol/calls/output.hpp"

#include <deque>
#include <vector>

namespace sluarun::cli {

class Excerpt {
public:
    struct Amount {
        std::uint64_t records = 0;
        std::uint64_t bytes = 0;
    };

    void add(const OutputRecord& record);

    const std::vector<OutputRecord>& head() const { return head_; }
    const std::deque<OutputRecord>& tail() const { return tail_; }

    /// What came between the two.
    Amount omitted() const { return omitted_; }

private:
    std::vector<OutputRecord> head_;
    std::deque<OutputRecord> tail_;
    std::uint64_t head_bytes_ = 0;
    std::uint64_t tail_bytes_ = 0;
    Amount omitted_;
};

} // namespace sluarun::cli
