#include "runner/supervisor/premises.hpp"

#include "protocol/text.hpp"
#include "runner/supervisor/calls/script_file.hpp"
#include "runner/supervisor/hosts/listener.hpp"
#include "runner/supervisor/journal/ownership.hpp"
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

Result<> open_log(const Startup& startup, Premises& premises) {
    if (startup.is_private && !startup.host_takes_log && startup.settings.log_file.empty())
        return {};
    auto writer = LogWriter::open(startup.settings.log_file);
    if (!writer)
        return writer.error();
    premises.log_writer = std::move(*writer);
    return {};
}

Result<> open_journal(const fs::path& folder, Premises& premises) {
    auto file = JournalFile::open(StateFolder::journal_in(folder));
    if (!file)
        return file.error();
    auto content = (*file)->load();
    if (!content)
        return content.error();
    premises.journal = std::move(*file);
    premises.kept = std::move(*content);
    return {};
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

std::variant<Premises, reply::Refused> acquire_premises(const Startup& startup) {
    const Settings& settings = startup.settings;
    Premises premises;
    Result<> step = prepare_fork_server(premises.fork_server);
    if (step)
        step = open_log(startup, premises);
    if (step && !settings.state_dir.empty()) {
        auto folder = startup.takes_over ? StateFolder::take_over(settings.state_dir)
                                         : StateFolder::claim(settings.state_dir);
        if (folder && !*folder)
            return reply::Refused{"another supervisor is using the state-dir " +
                                      printable(settings.state_dir.native()),
                                  true};
        if (folder)
            premises.state_folder = std::make_shared<StateFolder>(std::move(**folder));
        step = folder ? open_journal(settings.state_dir, premises) : folder.error();
    }
    if (step && premises.journal && startup.shares_state_dir)
        premises.journal->check_ownership = [folder = premises.state_folder] {
            end_if_taken_over(*folder);
        };
    if (step && !startup.is_private)
        step = check_script(settings, premises.kept);
    if (const fs::path socket = listening_socket(settings); step && !socket.empty()) {
        premises.listening = Listener::bind(socket);
        if (!premises.listening && !startup.is_private)
            step = premises.listening.error();
    }
    if (!step)
        return reply::Refused{step.error().message};
    return premises;
}

} // namespace sluarun
