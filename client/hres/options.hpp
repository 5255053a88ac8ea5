// What a host of HRES scripts tells the controller's side and the nodes' side alike.
#pragma once

#include "client/client.hpp"
#include "protocol/kinds/hres/contract.hpp"

namespace sluarun::hres {

/// Comes exactly once, as a callback of the client, and never from inside the request.
using Done = std::function<void(const Verdict&)>;

/// The hooks are optional, and are called as callbacks of the client.
struct Options {
    /// Goes into each prep. A node fails a prep that has another.
    std::uint32_t plugin_id = 1;

    /// Gets one printable line for each failure, and for what the supervisor's log cannot know.
    std::function<void(LogLevel, std::string_view line)> log;

    /// Gives the watcher of one call. It sees a start, the output and an end, come what may.
    std::function<Watcher(const std::string& resource)> watch;
};

} // namespace sluarun::hres
