// The supervisor's Unix socket, which admits only its owner and root.
#pragma once

#include "runner/supervisor/log/log.hpp"
#include "runner/supervisor/worker.hpp"

namespace sluarun {

class Listener {
public:
    /// Replaces a socket that a dead supervisor left, and nothing else.
    static Result<Descriptor> bind(const std::filesystem::path& path);

    Listener(Loop& loop, Log& log, std::filesystem::path path, Descriptor socket,
             std::function<void(Descriptor)> admit);
    ~Listener();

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
