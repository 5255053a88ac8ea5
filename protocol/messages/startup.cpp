#include "protocol/messages/startup.hpp"

#include "protocol/base/text.hpp"
#include "protocol/settings/reload.hpp"

#include <algorithm>

namespace sluarun {
namespace {

using Flag = std::pair<std::string_view, bool Startup::*>;
constexpr Flag flags[] = {{"--private", &Startup::is_private},
                          {"--scratch-journal", &Startup::has_scratch_journal},
                          {"--log-to-host", &Startup::host_takes_log},
                          {"--detach", &Startup::detach},
                          {"--shared", &Startup::shares_state_dir},
                          {"--take-over", &Startup::takes_over},
                          {"--file-may-be-absent", &Startup::file_may_be_absent},
                          {"--reread-file", &Startup::rereads_file}};
constexpr std::string_view last_good_script = "--last-good-script";
constexpr std::string_view settings_file = "--file";
constexpr std::string_view overridden = "--overridden";

} // namespace

Startup startup_with(const Settings& settings) {
    if (settings.file.empty())
        return {settings};
    return {.settings = settings,
            .overridden = overridden_settings(settings),
            .file_may_be_absent = settings.file_text.empty()};
}

std::vector<std::string> arguments_of(const Startup& startup) {
    std::vector<std::string> arguments;
    for (const auto& [name, member] : flags)
        if (startup.*member)
            arguments.emplace_back(name);
    if (!startup.last_good_script.empty())
        arguments.push_back(
            formatted("{}={}", last_good_script, startup.last_good_script.native()));
    if (!startup.settings.file.empty())
        arguments.push_back(formatted("{}={}", settings_file, startup.settings.file.native()));
    for (const std::string& name : startup.overridden)
        arguments.push_back(formatted("{}={}", overridden, name));
    for (const Setting& setting : all_settings())
        if (const std::string value = setting.show(startup.settings); value != setting.show({}))
            arguments.push_back(formatted("--{}={}", setting.name, value));
    return arguments;
}

Result<> read_arguments(std::span<char*> arguments, Startup& startup) {
    for (const std::string_view argument : arguments) {
        std::string_view value = argument;
        const std::string_view name = take_until(value, '=');
        if (const auto* flag = std::ranges::find(flags, argument, &Flag::first);
            flag != std::end(flags))
            startup.*flag->second = true;
        else if (name == last_good_script)
            startup.last_good_script = value;
        else if (name == settings_file)
            startup.settings.file = value;
        else if (name == overridden)
            startup.overridden.emplace_back(value);
        else if (!name.starts_with("--") || name == argument)
            return Error{
                formatted("unknown argument {}; use `sluarun serve`", in_quotes(argument))};
        else if (auto applied = apply_setting(startup.settings, name.substr(2), value); !applied)
            return applied;
    }
    return {};
}

} // namespace sluarun
