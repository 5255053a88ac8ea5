// sluarun-supervisor [--private [OPTION]...] [--SETTING=VALUE]...
// Started by the client library or by `sluarun serve`.
#include "protocol/base/exception_text.hpp"
#include "runner/supervisor/supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

namespace sluarun {
namespace {

/// Whatever the host had open, blocked or ignored is none of ours, nor of its scripts.
void shed_inheritance() {
    ::closefrom(STDERR_FILENO + 1);
    fill_standard_descriptors();
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

int refuse(const Startup& startup, const reply::Refused& refusal) {
    if (startup.is_private)
        write_all(STDIN_FILENO, encode(Version{}) + encode(Reply{.body = refusal}));
    else
        std::fprintf(stderr, "sluarun: %s\n", refusal.message.c_str());
    return 2;
}

/// A host that executes a new program, as `slurmctld -D` does to reconfigure, is still our parent.
/// That slurmctld dies if a SIGCHLD interrupts its first moments. A host that has only closed its
/// client keeps our standard error open, and waits for our end.
void outlast_new_program_of(pid_t host) {
    using namespace std::chrono_literals;
    pollfd log{STDERR_FILENO};
    if (::poll(&log, 1, 0) <= 0)
        return;
    ::prctl(PR_SET_NAME, "sluarun-ended");
    for (auto left = 5000ms; left > 0ms && ::getppid() == host; left -= 10ms)
        std::this_thread::sleep_for(10ms);
}

int supervise(std::span<char*> arguments) {
    const pid_t parent = ::getppid();
    shed_inheritance();
    Startup startup;
    if (const auto read = read_arguments(arguments, startup); !read)
        return refuse(startup, read.error());
    if (startup.detach && ::daemon(1, 1) != 0)
        return refuse(startup, {system_error("detach the supervisor").message, true});

    if (startup.rereads_file)
        reload_at_start(startup);
    auto resources = acquire_resources(startup);
    if (!resources)
        return refuse(startup, resources.error());
    Descriptor host = startup.is_private ? take_standard(STDIN_FILENO) : Descriptor();
    Supervisor(startup, *std::move(resources), std::move(host)).serve();
    if (startup.is_private && !startup.detach)
        outlast_new_program_of(parent);
    return 0;
}

} // namespace
} // namespace sluarun

int main(int count, char** arguments) {
    try {
        return sluarun::supervise({arguments + 1, arguments + count});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "sluarun: the supervisor failed: %s\n",
                     sluarun::exception_text(error).c_str());
        return 2;
    }
}
