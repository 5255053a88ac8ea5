#include "runner/supervisor/startup_resources.hpp"

#include "protocol/base/text.hpp"
#include "runner/supervisor/hosts/listening_socket.hpp"
#include "runner/supervisor/scripts/script_file.hpp"
#include "runner/supervisor/switch/journal/ownership.hpp"
#include "runner/supervisor/switch/journal/scratch_journal.hpp"
#include "runner/system/process_tree.hpp"

#include <fcntl.h>
#include <sys/resource.h>

namespace sluarun {
namespace {

namespace fs = std::filesystem;

Result<> prepare_fork_server(ForkServerOrigin& origin) {
    // Each call takes three descriptors, so the usual soft limit would allow only a few hundred.
    rlimit descriptors{};
    ::getrlimit(RLIMIT_NOFILE, &descriptors);
    origin.descriptor_limit = std::exchange(descriptors.rlim_cur, descriptors.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &descriptors);

    std::error_code reported_below;
    const fs::path program =
        fs::read_symlink("/proc/self/exe", reported_below).replace_filename("sluarun-forkserver");
    origin.program = Descriptor(::open(program.c_str(), O_PATH | O_CLOEXEC));
    if (!origin.program)
        return system_error("find " + program.string());
    return become_subreaper();
}

Result<> open_log(const Startup& startup, StartupResources& resources) {
    if (startup.is_private && !startup.host_takes_log && startup.settings.log_file.empty())
        return {};
    auto file = open_log_file(startup.settings.log_file);
    if (!file)
        return file.error();
    resources.log_file = std::move(*file);
    return {};
}

template <typename Store>
Result<> load_journal(std::unique_ptr<Store> store, StartupResources& resources) {
    auto content = store->load();
    if (!content)
        return content.error();
    resources.journal = std::move(store);
    resources.kept = std::move(*content);
    return {};
}

Result<> open_journal(const Startup& startup, StartupResources& resources) {
    auto file = JournalFile::open(StateFolder::journal_in(startup.settings.state_dir));
    if (!file)
        return file.error();
    if (startup.shares_state_dir)
        (*file)->check_ownership = [folder = resources.state_folder] {
            end_if_taken_over(*folder);
        };
    return load_journal(std::move(*file), resources);
}

/// A service that could run nothing says so now, not at the first job.
Result<> check_script(const Settings& settings, const JournalContent& kept) {
    if (settings.script.empty())
        return Error{"no script is set: give --script or --config"};
    const auto is_kept = [&](const auto& entry) { return entry.second.path == settings.script; };
    const auto text = ScriptFile(settings.script).read_if_changed(true);
    if (!text && std::ranges::none_of(kept.scripts, is_kept))
        return text.error();
    return {};
}

} // namespace

Result<StartupResources> acquire_resources(const Startup& startup) {
    const Settings& settings = startup.settings;
    StartupResources resources;
    Result<> step = prepare_fork_server(resources.fork_server);
    if (step)
        step = open_log(startup, resources);
    if (step && !settings.state_dir.empty()) {
        auto folder = startup.takes_over ? StateFolder::take_over(settings.state_dir)
                                         : StateFolder::claim(settings.state_dir);
        if (folder && !*folder)
            return Error{"another supervisor is using the state-dir " +
                             printable(settings.state_dir.native()),
                         true};
        if (folder)
            resources.state_folder = std::make_shared<StateFolder>(std::move(**folder));
        step = folder ? open_journal(startup, resources) : folder.error();
    } else if (step && startup.has_scratch_journal) {
        step =
            load_journal(std::make_unique<ScratchJournal>(take_standard(STDOUT_FILENO)), resources);
    }
    if (step && !startup.is_private)
        step = check_script(settings, resources.kept);
    if (const fs::path socket = listening_socket(settings); step && !socket.empty()) {
        resources.listening = ListeningSocket::bind(socket);
        if (!resources.listening && !startup.is_private)
            step = resources.listening.error();
    }
    if (!step)
        return step.error();
    return resources;
}

} // namespace sluarun
