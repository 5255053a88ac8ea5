// Feeds the host's log hook from a thread of its own, so that a stalled log delays no callback.
#pragma once

#include "client/core/threads.hpp"
#include "client/options.hpp"
#include "protocol/posix/descriptor.hpp"

namespace sluarun {

/// Any thread may use it, and never waits.
class HostLog {
public:
    explicit HostLog(const ClientOptions& options) : options_(options) {}

    void write(LogLevel level, std::string_view line);

    /// Passes on a private supervisor's standard error, to its end.
    void relay(Descriptor source);

    Threads::Reporter reporter() { return std::bind_front(&HostLog::write, this, LogLevel::error); }

private:
    /// For when the hook itself throws.
    static void report_on_stderr(std::string_view line);

    const ClientOptions& options_;
    Threads thread_{"sluarun-log", 1, report_on_stderr};
};

} // namespace sluarun
