// The supervisor's Unix socket, which admits only its owner and root.
#pragma once

#include "runner/supervisor/io/worker.hpp"
#include "runner/supervisor/log/log.hpp"

namespace sluarun {

class ListeningSocket {
public:
    /// Replaces a socket that a dead supervisor left, and nothing else.
    static Result<Descriptor> bind(const std::filesystem::path& path);

    ListeningSocket(Loop& loop, Log& log, std::filesystem::path path, Descriptor socket,
                    std::function<void(Descriptor)> admit);
    ~ListeningSocket();

private:
    void accept();

    Log& log_;
    std::filesystem::path path_;
    Watch socket_;
    std::function<void(Descriptor)> admit_;
    Timer back_off_;
    Worker remover_;
};

} // namespace sluarun
