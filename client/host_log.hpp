// Feeds the host's log hook from a thread of its own, so that a stalled log delays no callback.
#pragma once

#include "client/options.hpp"
#include "client/threads.hpp"
#include "protocol/descriptor.hpp"

namespace sluarun {

/// Any thread may use it, and never waits.
class HostLog {
public:
    explicit HostLog(const ClientOptions& options) : options_(options) {}

    void write(LogLevel level, std::string_view line);

    /// Passes on a private supervisor's standard error, to its end.
    void relay(Descriptor source);

private:
    const ClientOptions& options_;
    Threads thread_{"sluarun-log", 1};
};

} // namespace sluarun
