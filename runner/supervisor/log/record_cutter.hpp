// Cuts a stream of bytes into records by the rules of Slurm's output relay.
#pragma once

#include "protocol/calls/output.hpp"

namespace sluarun {

inline constexpr std::size_t max_record_bytes = 4096;
inline constexpr std::size_t max_unbuffered_record_bytes = 1024;

class RecordCutter {
public:
    RecordCutter(Stream stream, bool unbuffered) : stream_(stream), unbuffered_(unbuffered) {}

    void feed(std::string_view bytes);

    /// The next record, if the bytes held make one. Once the stream has `ended`, all of them do.
    std::optional<OutputRecord> next(bool ended = false);

    bool empty() const { return taken_ == held_.size(); }

private:
    Stream stream_;
    bool unbuffered_;
    std::string held_;
    std::size_t taken_ = 0;
};

} // namespace sluarun
