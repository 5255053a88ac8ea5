#include "client/slurm/shared/site_settings.hpp"

#include "protocol/base/text.hpp"

namespace sluarun::slurm {

namespace fs = std::filesystem;

constexpr const char* link_name = "sluarun.state-dir";

SiteSettings with_jobs_remembered(SiteSettings site, const fs::path& state_save_location) {
    const fs::path mark = state_save_location / "sluarun.jobs-all";
    std::error_code ignored; // slurmctld does not start unless it can write there.
    if (site.problem && fs::exists(mark, ignored))
        site.settings.jobs = ManagedJobs::all;
    else if (!site.problem && site.settings.jobs == ManagedJobs::all)
        fs::create_directory(mark, ignored);
    else if (!site.problem)
        fs::remove(mark, ignored);
    return site;
}

fs::path last_state_dir(const Settings& settings, const fs::path& state_save_location) {
    std::error_code no_link;
    fs::path recorded = fs::read_symlink(state_save_location / link_name, no_link);
    if (!no_link)
        return recorded;
    // A release that kept no link may have used either.
    const fs::path usual = for_controller({}, state_save_location).state_dir;
    return settings.state_dir.empty() || fs::exists(usual, no_link) ? usual : settings.state_dir;
}

Result<> record_state_dir(const fs::path& state_dir, const fs::path& state_save_location) {
    if (state_dir.empty() || state_dir == last_state_dir({}, state_save_location))
        return {};
    const fs::path link = state_save_location / link_name;
    const fs::path draft = link.string() + ".new";
    std::error_code error;
    fs::remove(draft, error);
    fs::create_symlink(state_dir, draft, error);
    if (!error)
        fs::rename(draft, link, error);
    if (error)
        return Error{formatted("cannot make the link {}: {}", link.string(), error.message())};
    return {};
}

Settings for_step(Settings settings) {
    // Nodes read the same file as the controller, but these places are the controller's.
    settings.socket.clear();
    settings.state_dir.clear();
    settings.log_file.clear();
    settings.max_calls = 1;
    return settings;
}

} // namespace sluarun::slurm
