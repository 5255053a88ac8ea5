// Reads a running supervisor's sluarun.conf again.
#pragma once

#include "protocol/messages/startup.hpp"
#include "protocol/messages/status.hpp"
#include "runner/supervisor/io/worker.hpp"

namespace sluarun {

/// For a supervisor that replaces one which may have reloaded. It blocks.
void reload_at_start(Startup& startup);

class SettingsReloader {
public:
    SettingsReloader(Loop& loop, const Startup& startup, Settings& in_force)
        : in_force_(in_force), overridden_(startup.overridden),
          file_may_be_absent_(startup.file_may_be_absent), reader_(loop) {}

    /// After an error no setting has changed.
    void reload(std::function<void(Result<ReloadReport>)> done);

private:
    Settings& in_force_;
    const std::vector<std::string> overridden_;
    const bool file_may_be_absent_;

    Worker reader_;
};

} // namespace sluarun
