// The private supervisor of a dry run, which touches no service's socket, journal or log.
#pragma once

#include "client/client.hpp"
#include "runner/cli/arguments/arguments.hpp"
#include "runner/cli/dry_run/scratch_folder.hpp"

namespace sluarun::cli {

/// Fails unless the settings name a script that can be read.
Result<Settings> dry_run_settings(const Arguments& arguments);

/// What surrounds the script: settings, environment, harness and mock.
class DryRunSetup {
public:
    /// `harness` is what the kind adds to the Configuration of harness/main.lua.
    static Result<DryRunSetup> make(const Arguments& arguments, ScriptKind kind,
                                    Dictionary harness = {});

    /// The same, but with the mock's files and counts as they were at first.
    Result<DryRunSetup> afresh() const;

    const Settings& settings() const { return options_.settings; }
    bool is_mocked() const { return mock_.has_value(); }

    /// Starts a supervisor, which must end before the setup does. `job` may be empty.
    Result<std::unique_ptr<Client>> open(const JobRecord& job, bool for_a_drill = false) const;

private:
    ClientOptions options_;
    Dictionary configuration_; // Of the harness.

    std::optional<Mock> mock_;
    ScratchFolder scratch_;
};

} // namespace sluarun::cli
