// sluarun serve: becomes the supervisor.
#include "protocol/base/text.hpp"
#include "protocol/messages/startup.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/arguments/sockets.hpp"

#include <unistd.h>

namespace sluarun::cli {

Result<CommandResult> command::serve(const Arguments& arguments, const Console&) {
    auto settings = settings_of(arguments);
    if (!settings)
        return settings.error();
    if (settings->script.empty())
        return Error{"no script given: use --script FILE or --config FILE"};
    if (settings->state_dir.empty())
        settings->state_dir = default_state_dir();
    if (settings->state_dir.empty())
        return Error{"HOME is not set, so the journal has no place: use --state-dir"};
    settings->socket = listening_socket(*settings);

    const auto program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("sluarun-supervisor");
    Startup startup = startup_with(*settings);
    for (const auto& [name, value] : arguments.setting_flags)
        startup.overridden.emplace_back(name);
    std::vector<std::string> words = arguments_of(startup);
    words.insert(words.begin(), program);
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    ::execv(program.c_str(), argv.data());
    const std::string cause = error_text(errno);
    return Error{formatted("cannot run {}: {}", program.string(), cause)};
}

} // namespace sluarun::cli
