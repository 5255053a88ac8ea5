// Writes lines through a Worker, so that a stalled log stalls nothing else.
#pragma once

#include "protocol/base/result.hpp"
#include "runner/supervisor/io/worker.hpp"

#include <deque>
#include <filesystem>

namespace sluarun {

/// Blocks. An empty path gives an empty descriptor, which stands for standard error.
Result<Descriptor> open_log_file(const std::filesystem::path& path);

class LogWriter {
public:
    LogWriter(Loop& loop, Descriptor file);
    /// Waits briefly for the backlog to be written.
    ~LogWriter();

    /// When the backlog is full, the oldest lines that wait are dropped.
    void add(std::string_view line);

    /// The log is behind but moving: noisy calls should wait for it rather than lose lines.
    bool congested() const;
    std::uint64_t dropped() const { return dropped_; }

    /// Lines are waiting, and none has been written for a while.
    bool has_stalled() const { return bytes_ > 0 && Clock::now() - moved_ > stall_after; }

    /// For log rotation. If it fails, the old file stays in use.
    void reopen(std::filesystem::path path, std::function<void(const Error&)> failed);

private:
    struct Batch {
        std::string lines;
        std::size_t count = 0;
    };

    void hand_over(std::size_t most_in_flight);

    std::shared_ptr<Descriptor> file_; // The worker's.
    std::deque<Batch> waiting_;
    std::size_t in_flight_ = 0;
    std::size_t bytes_ = 0; // Of both.
    std::uint64_t dropped_ = 0;
    Clock::time_point moved_;
    Timer timer_;
    Worker worker_;
};

} // namespace sluarun
