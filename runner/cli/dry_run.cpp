#include "runner/cli/dry_run.hpp"

#include "client/files.hpp"
#include "protocol/text.hpp"
#include "runner/cli/job_input.hpp"
#include "runner/cli/service.hpp"

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

Result<> check_readable(const fs::path& script) {
    if (script.empty())
        return Error{"no script given: name a switch.lua"};
    std::error_code ignored;
    if (fs::is_other(script, ignored))
        return Error{formatted("cannot use {} as a script: it is not a file", script.string())};
    const auto text = read_file(script, max_script_bytes);
    return text ? Result<>() : text.error();
}

} // namespace

Result<Settings> dry_run_settings(const Arguments& arguments) {
    Settings settings{.retry_interval = std::chrono::seconds(1)};
    if (const auto applied = apply_config(settings, arguments); !applied)
        return applied.error();
    settings.log_file.clear();
    if (const auto applied = apply_flags(settings, arguments); !applied)
        return applied.error();
    settings.socket.clear();
    settings.state_dir.clear();
    if (const auto readable = check_readable(settings.script); !readable)
        return readable.error();
    return settings;
}

Result<std::unique_ptr<Client>> open_dry_run(const Settings& settings, std::string_view cluster) {
    return open_connected(
        {.settings = settings,
         .context = {.dry_run = true,
                     .cluster = std::string(cluster.empty() ? made_up_cluster : cluster)}});
}

} // namespace sluarun::cli
