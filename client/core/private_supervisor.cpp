#include "client/core/private_supervisor.hpp"

#include "client/core/program_search.hpp"
#include "protocol/base/text.hpp"
#include "protocol/messages/startup.hpp"

// Boost 1.81 needs these two before its own headers.
#include <boost/optional.hpp>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/process/v2/posix/vfork_launcher.hpp>
#include <boost/process/v2/process.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

constexpr auto by_pidfd = static_cast<idtype_t>(3); // P_PIDFD, which glibc 2.34 lacks.

/// A host may have closed its standard descriptors, and may later write to them all the same.
Descriptor above_standard(int number) {
    Descriptor low(number);
    return number > STDERR_FILENO ? std::move(low)
                                  : Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

std::array<Descriptor, 2> socket_pair() {
    std::array ends{-1, -1};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return {};
    return {above_standard(ends[0]), above_standard(ends[1])};
}

Startup startup_of(const ClientOptions& options, bool is_first) {
    using Sharing = ClientOptions::Sharing;
    Startup startup = startup_with(options.settings);
    startup.is_private = true;
    startup.has_scratch_journal = options.settings.state_dir.empty() && !options.detached;
    startup.host_takes_log = options.hooks.log != nullptr;
    startup.detach = options.detached;
    startup.shares_state_dir = options.sharing != Sharing::none;
    startup.takes_over = options.sharing == Sharing::takes_over && is_first;
    startup.last_good_script = options.last_good_script;
    startup.rereads_file = !is_first;
    return startup;
}

/// Boost.Process's hooks. Between vfork and exec they share the host's memory, and touch none.
struct SpawnHooks {
    int socket;
    int log;
    int scratch_journal;
    const char* directory;
    const char* const* environment;

    template <typename Launcher, typename... Rest>
    boost::system::error_code on_setup(Launcher& launcher, const Rest&...) const {
        launcher.env = environment;
        return {};
    }

    template <typename... Rest>
    boost::system::error_code on_exec_setup(const Rest&...) const {
        const bool ready = ::setpgid(0, 0) == 0 && ::dup2(socket, STDIN_FILENO) >= 0 &&
                           ::dup2(log, STDERR_FILENO) >= 0 &&
                           (scratch_journal < 0 || ::dup2(scratch_journal, STDOUT_FILENO) >= 0) &&
                           (*directory == '\0' || ::chdir(directory) == 0);
        const int error = ready ? 0 : errno;
        if (scratch_journal < 0)
            ::close(STDOUT_FILENO);
        return {error, boost::system::system_category()};
    }

    /// Boost would call exit, and so run the host's exit handlers.
    template <typename... Rest>
    void on_exec_error(const Rest&...) const {
        ::_exit(EXIT_FAILURE);
    }
};

/// Empty unless `pid` is still our child.
Descriptor handle_of(pid_t pid) {
    Descriptor process = above_standard(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    siginfo_t state{};
    if (process && ::waitid(by_pidfd, process.get(), &state, WEXITED | WNOHANG | WNOWAIT) == 0)
        return process;
    return {};
}

bool wait_for(const Descriptor& descriptor, short events, Duration limit) {
    pollfd watched{descriptor.get(), events};
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
    return !descriptor || TEMP_FAILURE_RETRY(::poll(&watched, 1, int(milliseconds))) > 0;
}

} // namespace

Result<PrivateSupervisor> PrivateSupervisor::start(const ClientOptions& options, bool is_first,
                                                   Descriptor& scratch_journal) {
    const auto program = find_supervisor(options.program_folder);
    if (!program)
        return program.error();
    const auto failure = [&](int number) {
        return Error{
            formatted("cannot start {}: {}", printable(program->native()), error_text(number)),
            number != ENOENT && number != EACCES && number != ENOEXEC};
    };

    const Startup startup = startup_of(options, is_first);
    if (startup.has_scratch_journal && !scratch_journal) {
        const int file = ::memfd_create("sluarun-journal", MFD_CLOEXEC);
        scratch_journal = file < 0 ? Descriptor() : above_standard(file);
        if (!scratch_journal)
            return failure(errno);
    }

    PrivateSupervisor started;
    auto [socket, their_socket] = socket_pair();
    auto [log, their_log] = socket_pair();
    if (socket && their_socket && log && their_log)
        started.lifeline_ = Descriptor(::fcntl(log.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (!started.lifeline_)
        return failure(errno);

    std::vector<const char*> environment;
    if (options.environment)
        for (const std::string& variable : *options.environment)
            environment.push_back(variable.c_str());
    environment.push_back(nullptr);
    const SpawnHooks hooks{their_socket.get(), their_log.get(), scratch_journal.get(),
                           options.directory.c_str(),
                           options.environment ? environment.data() : environ};

    // The launcher tells its context of the fork from inside the child, which would wreck ours.
    boost::asio::io_context unused;
    boost::process::v2::posix::vfork_launcher launcher;
    boost::system::error_code error;
    try {
        launcher(unused.get_executor(), error, *program, arguments_of(startup), hooks).detach();
    } catch (const boost::system::system_error&) {
        error = {}; // It has started, but Boost could not get a handle of its own.
    }
    if (launcher.pid > 0)
        started.process_ = handle_of(launcher.pid);
    if (error || options.detached) {
        started.reap();
        started.process_ = {};
    }
    if (error)
        return failure(error.value());
    started.socket = std::move(socket);
    started.log = std::move(log);
    return started;
}

void PrivateSupervisor::signal(int number) const {
    if (process_)
        ::syscall(SYS_pidfd_send_signal, process_.get(), number, nullptr, 0);
}

void PrivateSupervisor::kill() const {
    signal(SIGKILL);
}

void PrivateSupervisor::reap() const {
    siginfo_t state{};
    if (process_ && wait_for(process_, POLLIN, 2s))
        ::waitid(by_pidfd, process_.get(), &state, WEXITED | WNOHANG);
}

void PrivateSupervisor::await_end(Duration kill_wait) const {
    signal(SIGCONT);
    if (!wait_for(lifeline_, POLLRDHUP, 2 * kill_wait + 3s)) {
        kill();
        wait_for(lifeline_, POLLRDHUP, kill_wait + 1s);
    }
    reap();
}

} // namespace sluarun
