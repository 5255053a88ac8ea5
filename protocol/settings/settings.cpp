#include "protocol/settings/settings.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

// Each form of value knows how to read and to show itself.

template <int LeastMilliseconds, int MostSeconds = 31'536'000>
struct Seconds {
    static constexpr std::string_view name = "SECONDS";
    static Result<Duration> parse(std::string_view text) {
        constexpr double least = LeastMilliseconds / 1000.0;
        const double seconds = parse_number<double>(text).value_or(-1);
        if (std::isnan(seconds) || seconds < least || seconds > MostSeconds)
            return Error{
                formatted("a number of seconds from {} to {}", decimal(least), MostSeconds)};
        return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
    }
    static std::string show(Duration duration) { return decimal(to_seconds(duration)); }
};

template <std::uint32_t Least, std::uint32_t Most>
struct Count {
    static constexpr std::string_view name = "N";
    static Result<std::uint32_t> parse(std::string_view text) {
        const auto count = parse_number<std::uint32_t>(text);
        if (!count || std::clamp(*count, Least, Most) != *count)
            return Error{formatted("a whole number from {} to {}", Least, Most)};
        return *count;
    }
    static std::string show(std::uint32_t count) { return std::to_string(count); }
};

struct Size {
    static constexpr std::string_view name = "MIB";
    static Result<std::uint64_t> parse(std::string_view text) {
        const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
        const std::string unit = lowered(trimmed(text.substr(digits)));
        const std::size_t power = unit.empty() ? 1 : std::string_view("kmg").find(unit.front());
        const bool known = power != std::string_view::npos &&
                           (unit.size() <= 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
        const double number = parse_number<double>(text.substr(0, digits)).value_or(0);
        const double bytes = known ? number * static_cast<double>(kibibyte << (10 * power)) : 0;
        if (bytes < mebibyte || bytes > 1e6 * mebibyte)
            return Error{"a size from 1 to 1000000 MiB, such as 512, 512M or 2G"};
        return static_cast<std::uint64_t>(bytes);
    }
    static std::string show(std::uint64_t bytes) {
        return decimal(static_cast<double>(bytes) / mebibyte);
    }
};

struct Switch {
    static constexpr std::string_view name = "BOOL";
    static Result<bool> parse(std::string_view text) {
        const std::string word = lowered(text);
        if (word == "true" || word == "yes" || word == "on" || word == "1")
            return true;
        if (word == "false" || word == "no" || word == "off" || word == "0")
            return false;
        return Error{"true or false"};
    }
    static std::string show(bool flag) { return flag ? "true" : "false"; }
};

struct Path {
    static constexpr std::string_view name = "PATH";
    static Result<fs::path> parse(std::string_view text) {
        if (text.contains('\0'))
            return Error{"a path without NUL bytes"};
        return fs::path(text);
    }
    static std::string show(const fs::path& path) { return path.string(); }
};

struct Level {
    static constexpr std::string_view name = "LEVEL";
    static Result<LogLevel> parse(std::string_view text) {
        if (const auto level = parse_log_level(lowered(text)))
            return *level;
        return Error{"error, info, verbose, debug, debug2, debug3 or debug4"};
    }
    static std::string show(LogLevel level) { return std::string(to_string(level)); }
};

/// One of the two values of an enum.
template <typename Enum, const auto& Words>
struct Choice {
    static Result<Enum> parse(std::string_view text) {
        const auto value = parse_word<Enum>(Words, lowered(text));
        return value ? Result<Enum>(*value) : Error{joined(Words, " or ")};
    }
    static std::string show(Enum value) { return Words.at(static_cast<std::size_t>(value)); }
};

constexpr std::array format_words{"text", "json"};
struct FormatChoice : Choice<LogFormat, format_words> {
    static constexpr std::string_view name = "FORMAT";
};

constexpr std::array jobs_words{"network", "all"};
struct JobsChoice : Choice<ManagedJobs, jobs_words> {
    static constexpr std::string_view name = "WHICH";
};

struct Names {
    static constexpr std::string_view name = "NAMES";
    static Result<std::vector<std::string>> parse(std::string_view text) {
        constexpr std::string_view no_break_space = "\xC2\xA0";
        std::vector<std::string> names;
        for (text = trimmed(text); !text.empty();) {
            const std::string& one = names.emplace_back(trimmed(take_until(text, ',')));
            if (one.empty() || one.find_first_of(" \t\"'[]") != std::string::npos ||
                printable(one) != one || one.contains(no_break_space))
                return Error{
                    "names with commas between them, and no blank or no-break space in one"};
        }
        return names;
    }
    static std::string show(const std::vector<std::string>& names) { return joined(names, ","); }
};

template <auto Member, typename Form>
constexpr Setting setting(std::string_view name, std::string_view meaning,
                          bool needs_restart = false) {
    const auto parse = [](Settings& settings, std::string_view text) -> Result<> {
        auto value = Form::parse(text);
        if (!value)
            return value.error();
        settings.*Member = std::move(*value);
        return {};
    };
    return {name,
            Form::name,
            meaning,
            parse,
            [](const Settings& settings) { return Form::show(settings.*Member); },
            needs_restart};
}

using S = Settings;
constexpr int slurm_max_timeout = 65533;
constexpr bool restart = true;

constexpr std::array table{
    setting<&S::script, Path>("script", "The switch.lua to run", restart),
    setting<&S::jobs, JobsChoice>("jobs", "Jobs that get a setup: network or all", restart),
    setting<&S::partitions, Names>("partitions", "Only jobs that start in one of these", restart),
    setting<&S::timeout, Seconds<1, slurm_max_timeout>>("timeout", "Time limit of one call"),
    setting<&S::kill_wait, Seconds<0, 3600>>("kill-wait", "Time from SIGTERM to SIGKILL", restart),
    setting<&S::retries, Count<0, 65535>>("retries", "Retries of a teardown that returns EAGAIN"),
    setting<&S::retry_interval, Seconds<0>>("retry-interval", "Time before each such retry"),
    setting<&S::patience, Seconds<0>>("patience", "Time that a call may wait out trouble"),
    setting<&S::auto_retry, Seconds<0>>("auto-retry",
                                        "Longest time between repeats of a failed teardown"),
    setting<&S::drain_on_failure, Switch>("drain-on-failure", "Drain after a failed teardown",
                                          restart),
    setting<&S::max_calls, Count<1, 100'000>>("max-calls", "Calls that may run at once"),
    setting<&S::max_queue, Count<0, 10'000'000>>("max-queue", "Setups that may wait their turn"),
    setting<&S::queue_timeout, Seconds<1>>("queue-timeout", "Time that a setup may wait"),
    setting<&S::memory_limit, Size>("memory-limit", "Memory of one call's Lua state", restart),
    setting<&S::reconcile_interval, Seconds<0>>("reconcile-interval",
                                                "Time between searches for orphans; 0 for none"),
    setting<&S::orphan_grace, Seconds<0>>("orphan-grace",
                                          "Time a job must be gone to orphan a run"),
    setting<&S::sync_timeout, Seconds<0>>("sync-timeout",
                                          "Time a setup waits for teardowns on its nodes"),
    setting<&S::key_file, Path>("key-file", "Key that seals the jobinfo for step functions",
                                restart),
    setting<&S::socket, Path>("socket", "Socket of a supervisor that runs as a service", restart),
    setting<&S::state_dir, Path>("state-dir", "Folder of the journal", restart),
    setting<&S::log_file, Path>("log-file", "File to log to"),
    setting<&S::log_level, Level>("log-level", "error, info, verbose, or debug to debug4"),
    setting<&S::log_format, FormatChoice>("log-format", "text or json"),
    setting<&S::unbuffered, Switch>("unbuffered", "Log output at once, not line by line"),
    setting<&S::history_days, Count<0, 36'500>>("history-days",
                                                "Days for which closed runs are kept"),
};

} // namespace

std::span<const Setting> all_settings() {
    return table;
}

const Setting* find_setting(std::string_view name) {
    const auto* found = std::ranges::find(table, name, &Setting::name);
    return found == table.end() ? nullptr : found;
}

Result<> apply_setting(Settings& settings, std::string_view name, std::string_view value) {
    const Setting* known = find_setting(name);
    if (!known)
        return Error{formatted("unknown setting {}", in_quotes(name))};
    if (const auto parsed = known->parse(settings, value); !parsed)
        return Error{
            formatted("{} must be {}, not {}", name, parsed.error().message, in_quotes(value))};
    return {};
}

fs::path listening_socket(const Settings& settings) {
    if (!settings.socket.empty() || settings.state_dir.empty())
        return settings.socket;
    return settings.state_dir / "sluarun.sock";
}

} // namespace sluarun
