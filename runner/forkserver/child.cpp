#include "runner/forkserver/child.hpp"

#include "protocol/frame.hpp"
#include "runner/forkserver/warm_pages.hpp"
#include "runner/system/nursery.hpp"
#include "runner/system/packet.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace sluarun::forkserver {
namespace {

void require(bool succeeded) {
    if (!succeeded)
        ::_exit(EXIT_FAILURE);
}

/// Makes `standard` the writing end of a pipe, and returns the reading end.
Descriptor capture(int standard) {
    std::array<int, 2> ends{};
    require(::pipe2(ends.data(), O_CLOEXEC) == 0 && ::dup2(ends[1], standard) == standard);
    ::close(ends[1]);
    return Descriptor(ends[0]);
}

/// Hands the supervisor its ends of everything, and returns our end of the channel.
Descriptor announce(Ready identity) {
    std::array<int, 2> channel{};
    require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.data()) == 0);
    const std::array theirs{Descriptor(channel[1]), capture(STDOUT_FILENO), capture(STDERR_FILENO)};
    require(send_packet(control_descriptor, encode(News(identity)), theirs));
    ::close(control_descriptor);
    return Descriptor(channel[0]);
}

void restore_defaults(const Configure& configuration) {
    rlimit descriptors{};
    ::getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = configuration.descriptor_limit;
    ::setrlimit(RLIMIT_NOFILE, &descriptors);

    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

bool has_descendants() {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) {
    }
    return reaped == 0;
}

class Child final : lua::Process {
public:
    Child(const Configure& configuration, lua::Interpreter& interpreter, bool spare)
        : configuration_(configuration), interpreter_(interpreter), spare_(spare) {}

    [[noreturn]] void live(Ready identity) {
        nursery::open();
        // A group of its own keeps a script's `kill 0` at home, and marks what it leaves behind.
        require(::setpgid(0, 0) == 0 && ::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
        ::prctl(PR_SET_NAME, "sluarun-call");
        if (spare_)
            warm_pages();
        interpreter_.enter_child(*this);
        channel_ = announce(identity);
        restore_defaults(configuration_);

        while (const std::optional<Task> task = next_task())
            perform(*task);
        ::_exit(has_descendants() ? EXIT_FAILURE : left_nothing_status);
    }

private:
    std::optional<Task> next_task() {
        std::array<char, 4 * kibibyte> chunk;
        while (true) {
            const auto frame = frames_.next();
            require(static_cast<bool>(frame));
            if (*frame) {
                auto task = decode<Task>(**frame);
                require(static_cast<bool>(task));
                return std::move(*task);
            }
            const ssize_t count =
                TEMP_FAILURE_RETRY(::read(channel_.get(), chunk.data(), chunk.size()));
            if (count <= 0)
                return std::nullopt;
            frames_.feed({chunk.data(), static_cast<std::size_t>(count)});
        }
    }

    void perform(const Task& task) {
        // Should both daemons be killed at once, nobody else would end a script that hangs.
        const auto limit = configuration_.timeout + configuration_.kill_wait;
        ::alarm(std::chrono::ceil<std::chrono::seconds>(limit).count() + 1);

        if (task.script)
            interpreter_.compile(task.script->path, task.script->text);
        Outcome outcome = interpreter_.call(task.invocation, task.context);
        end_if_fork(outcome);
        if (task.last || outcome.ending == Ending::load_failed || outcome.out_of_memory)
            exit(interpreter_.close(std::move(outcome)));
        ::alarm(0);
        send(Finished{std::move(outcome), Finished::Next::stays});
    }

    /// A script may fork. The channel is not for the copy, whose words would pass for the call's.
    bool is_fork() const { return ::getpid() != pid_; }

    void end_if_fork(const Outcome& outcome) override {
        if (!is_fork())
            return;
        const bool raised =
            outcome.ending == Ending::error || outcome.ending == Ending::load_failed;
        if (raised)
            log(LogLevel::error, outcome.message);
        std::fflush(nullptr);
        ::_exit(outcome.ending == Ending::exited ? outcome.code.value_or(EXIT_FAILURE)
                                                 : int{raised});
    }

    [[noreturn]] void exit(Outcome outcome) override {
        using Next = Finished::Next;
        end_if_fork(outcome);
        const bool alone = !has_descendants();
        send(
            Finished{std::move(outcome), alone ? Next::exits_alone : Next::exits_leaving_programs});
        // Exiting would take a core from the answer, so it waits until that has been passed on.
        if (pollfd closing{channel_.get(), POLLIN}; alone && spare_)
            ::poll(&closing, 1, -1);
        ::_exit(alone ? left_nothing_status : EXIT_FAILURE);
    }

    void log(LogLevel level, std::string_view text) override {
        if (is_fork()) {
            write_all(STDERR_FILENO, std::string(text) + '\n');
            return;
        }
        do {
            const std::string_view piece = text.substr(0, 16 * kibibyte);
            text.remove_prefix(piece.size());
            send(LogPiece{level, std::string(piece), !text.empty()});
        } while (!text.empty());
    }

    void observe(std::string_view json) override {
        if (!is_fork())
            send(Observation{std::string(json)});
    }

    void send(const Report& report) const { require(write_all(channel_.get(), encode(report))); }

    const Configure& configuration_;
    lua::Interpreter& interpreter_;
    bool spare_;
    const pid_t pid_ = ::getpid();
    Descriptor channel_;
    FrameReader frames_{max_task_bytes};
};

} // namespace

void live_as_child(Ready identity, bool spare, const Configure& configuration,
                   lua::Interpreter& interpreter) {
    Child(configuration, interpreter, spare).live(identity);
}

} // namespace sluarun::forkserver
