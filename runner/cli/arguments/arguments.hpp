// The command line once it has been read, and the settings that it gives.
#pragma once

#include "protocol/calls/invocation.hpp"
#include "protocol/settings/settings.hpp"
#include "runner/cli/input/mock_file.hpp"

#include <vector>

namespace sluarun::cli {

inline constexpr std::uint32_t max_steps = 10'000;

struct Command;

struct Arguments {
    const Command* command = nullptr; // Null if there is only `help` to print.
    std::string help;

    std::string script;
    std::string subject; // The FUNCTION, RUN or BASE64.

    std::string config;
    bool skips_bad_settings = false; // Those in that file.
    std::vector<std::pair<std::string_view, std::string>> setting_flags;

    std::string job_file;
    std::optional<std::uint32_t> job_id;
    std::string job_part; // What follows the id in squeue's 4700_11 or 4710+1.
    std::vector<std::string> assignments;
    std::optional<std::string> jobinfo;
    std::vector<std::string> leases; // POOL=NUMBER
    std::uint32_t steps = 1;

    std::string resources;
    std::vector<std::string> requests;

    std::string mock_file;
    std::string replay_file;
    std::vector<std::string> test_files;
    std::string junit_file;
    std::optional<std::uint32_t> parallel;

    std::string node;
    std::string reason;
    std::uint32_t limit = 1000;

    // Only the cases of a test file have these.
    std::optional<Mock> mock;
    Environment environment;
    std::filesystem::path directory;

    bool json = false;
    bool strict = false;
    bool batch_step = false;
    bool drill = false;
    bool trace = false;
    bool bare = false;
    bool live = false;
    bool all = false;
    bool apply = false;
    bool force = false;
    bool check = false;
    bool prometheus = false;
};

/// Applies the --config file, if there is one.
Result<> apply_config(Settings& settings, const Arguments& arguments);

/// Applies the settings given as flags, and SCRIPT. Paths become absolute.
Result<> apply_flags(Settings& settings, const Arguments& arguments);

/// The defaults, then the --config file, then the flags.
Result<Settings> settings_of(const Arguments& arguments);

} // namespace sluarun::cli
