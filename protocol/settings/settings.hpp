// Everything that a site can tune. One table drives the flags, the file and the help.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"
#include "protocol/calls/output.hpp"

#include <filesystem>
#include <span>
#include <vector>

namespace sluarun {

enum class LogFormat { text, json };
enum class ManagedJobs { network, all };

struct Settings {
    std::filesystem::path script;
    ManagedJobs jobs = ManagedJobs::network;
    std::vector<std::string> partitions; // Empty for every one.
    Duration timeout = std::chrono::seconds(10);
    Duration kill_wait = std::chrono::seconds(1);
    std::uint32_t retries = 2;
    Duration retry_interval = std::chrono::seconds(30);
    Duration patience = std::chrono::seconds(900);
    Duration auto_retry = std::chrono::seconds(300);
    bool drain_on_failure = true;
    std::uint32_t max_calls = 256;
    std::uint32_t max_queue = 65536;
    Duration queue_timeout = std::chrono::seconds(60);
    std::uint64_t memory_limit = 512 * mebibyte;
    Duration reconcile_interval = std::chrono::seconds(60);
    Duration orphan_grace = std::chrono::seconds(120);
    Duration sync_timeout = std::chrono::seconds(60);
    std::filesystem::path key_file;
    std::filesystem::path socket;
    std::filesystem::path state_dir;
    std::filesystem::path log_file;
    LogLevel log_level = LogLevel::info;
    LogFormat log_format = LogFormat::text;
    bool unbuffered = false;
    std::uint32_t history_days = 30;

    /// The sluarun.conf that was applied, as it was then.
    std::filesystem::path file;
    std::string file_text;
};

struct Setting {
    std::string_view name;
    std::string_view value_name; // For help: SECONDS, N, FILE, BOOL...
    std::string_view meaning;

    /// The error says what is wanted; `apply_setting` adds the name and the value.
    Result<> (*parse)(Settings& settings, std::string_view text);

    /// Text that `parse` reads back to the same value.
    std::string (*show)(const Settings& settings);

    bool needs_restart = false; // The host or the fork server has it, so `reload` cannot change it.

    bool is_path() const { return value_name == "PATH"; }
};

std::span<const Setting> all_settings();

/// Null if there is none.
const Setting* find_setting(std::string_view name);

Result<> apply_setting(Settings& settings, std::string_view name, std::string_view value);

/// Where a supervisor listens: `socket`, else sluarun.sock in `state-dir`, else nowhere.
std::filesystem::path listening_socket(const Settings& settings);

} // namespace sluarun
