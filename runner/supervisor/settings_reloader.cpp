#include "runner/supervisor/settings_reloader.hpp"

#include "protocol/settings/reload.hpp"
#include "runner/supervisor/log/log_writer.hpp"

#include <algorithm>

namespace sluarun {
namespace {

/// A new log that cannot be opened makes the file a bad one.
Result<Settings> read_usable(Settings in_force, const std::vector<std::string>& overridden,
                             bool may_be_absent) {
    auto fresh = reread_settings(in_force.file, may_be_absent);
    if (!fresh ||
        !std::ranges::contains(take_settings(in_force, *fresh, overridden).changed, "log-file"))
        return fresh;
    const auto log = open_log_file(in_force.log_file);
    return log ? std::move(fresh) : log.error();
}

} // namespace

void reload_at_start(Startup& startup) {
    if (startup.settings.file.empty())
        return;
    if (const auto fresh =
            read_usable(startup.settings, startup.overridden, startup.file_may_be_absent))
        take_settings(startup.settings, *fresh, startup.overridden);
}

void SettingsReloader::reload(std::function<void(Result<ReloadReport>)> done) {
    if (in_force_.file.empty())
        return done(ReloadReport{});
    reader_.run([this, before = in_force_, overridden = overridden_,
                 may_be_absent = file_may_be_absent_, done = std::move(done)] mutable {
        return
            [this, done = std::move(done), fresh = read_usable(before, overridden, may_be_absent)] {
                if (!fresh)
                    return done(fresh.error());
                auto [changed, need_restart] = take_settings(in_force_, *fresh, overridden_);
                done(ReloadReport{in_force_.file, std::move(changed), std::move(need_restart)});
            };
    });
}

} // namespace sluarun
