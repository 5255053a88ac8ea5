// Writes lines from a thread of its own, so that a stalled log stalls nothing else.
#pragma once

#include "runner/supervisor/loop.hpp"

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <mutex>
#include <thread>

namespace sluarun {

class LogWriter {
public:
    /// An empty path means standard error.
    static Result<std::unique_ptr<LogWriter>> open(const std::filesystem::path& path);

    /// Waits briefly for the backlog to be written.
    ~LogWriter();

    /// `lines` holds `count` whole lines. When the backlog is full, the oldest are dropped.
    void add(std::string lines, std::size_t count);

    /// The log is behind but moving: noisy calls should wait for it rather than lose lines.
    bool congested() const;

    std::uint64_t dropped() const;

    /// Lines are waiting, and none has been written for a while.
    bool has_stalled() const;

    /// For log rotation, once the lines before it are written. If it fails, the old file stays in
    /// use, and `failed` is called on the writer's thread.
    void reopen(std::function<void(const Error&)> failed);

private:
    struct Backlog;
    LogWriter() = default;

    std::shared_ptr<Backlog> backlog_; // Shared with the thread, which may have to be left stuck.
    std::thread thread_;
};

} // namespace sluarun
