#include "client/slurm/shared/daemon.hpp"

#include "client/slurm/shared/release.hpp"
#include "protocol/base/text.hpp"
#include "protocol/settings/settings_file.hpp"
#include "protocol/slurm/plugin_mark.hpp"

#include <slurm/spank.h>

#include <cstring>

extern "C" slurm_conf_t slurm_conf;

namespace sluarun::slurm {
namespace {

[[gnu::used, gnu::retain]] constexpr auto mark = [] {
    constexpr int year = SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER);
    constexpr int month = SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER);
    constexpr std::array<char, 5> release{'0' + year / 10, '0' + year % 10, '.', '0' + month / 10,
                                          '0' + month % 10};
    std::array<char, plugin_mark.size() + release.size()> text{};
    std::ranges::copy(release, std::ranges::copy(plugin_mark, text.begin()).out);
    return text;
}();

std::string text_of(const char* text) {
    return text ? text : "";
}

} // namespace

void log(LogLevel level, std::string_view line) {
    constexpr std::array writers{::slurm_error,  ::slurm_info,   ::slurm_verbose, ::slurm_debug,
                                 ::slurm_debug2, ::slurm_debug3, ::slurm_debug3};
    writers.at(static_cast<std::size_t>(level))("sluarun: %s", printable(line).c_str());
}

Result<Daemon> this_daemon() {
    constexpr std::array names{"slurmctld", "slurmd", "slurmstepd"}; // As in Daemon.
    constexpr std::uint32_t bit_of_slurmctld = 1U << 3;              // The other two follow.
    const auto by_bit = daemon_symbol<bool(std::uint32_t)>("run_in_daemon");
    for (std::size_t index = 0; index < names.size(); ++index) {
        const auto by_name =
            daemon_symbol<bool()>(formatted("running_in_{}", names[index]).c_str());
        if (release::has_daemon_bits ? by_bit && by_bit(bit_of_slurmctld << index)
                                     : by_name && by_name())
            return static_cast<Daemon>(index);
    }
    return Error{"cannot tell whether this is slurmctld, slurmd or slurmstepd"};
}

SlurmConfig SlurmConfig::current() {
    // A slurmstepd that was handed its configuration knows the file only from its environment.
    const char* file = slurm_conf.slurm_conf ? slurm_conf.slurm_conf : std::getenv("SLURM_CONF");
    std::error_code ignored;
    return {.folder = std::filesystem::absolute(text_of(file), ignored).parent_path(),
            .cluster = text_of(slurm_conf.cluster_name),
            .slurm_user = slurm_conf.slurm_user_id,
            .state_save_location = text_of(slurm_conf.state_save_location),
            .spool_pattern = text_of(slurm_conf.slurmd_spooldir),
            .process_tracker = text_of(slurm_conf.proctrack_type),
            .has_backup = slurm_conf.control_cnt > 1,
            .defers_scheduling =
                ::strcasestr(text_of(slurm_conf.sched_params).c_str(), "defer") != nullptr};
}

SiteSettings site_settings(const SlurmConfig& config) {
    return find_settings(site_folders(config.folder));
}

} // namespace sluarun::slurm
