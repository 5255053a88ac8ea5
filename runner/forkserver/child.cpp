#include "runner/forkserver/child.hpp"

#include "protocol/base/text.hpp"
#include "protocol/wire/frame.hpp"
#include "runner/system/call_folder.hpp"
#include "runner/system/packet.hpp"

#include <fcntl.h>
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

class ChildProcess final : lua::Process {
public:
    ChildProcess(ChildId id, const Configure& configuration, lua::Interpreter& interpreter)
        : configuration_(configuration), interpreter_(interpreter), folder_(id) {}

    [[noreturn]] void run(Ready identity) {
        // A group of its own keeps a script's `kill 0` at home, and marks what it leaves behind.
        require(::setpgid(0, 0) == 0 && ::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
        ::prctl(PR_SET_NAME, "sluarun-call");

        interpreter_.enter_child(*this);
        channel_ = announce(identity);
        restore_defaults(configuration_);

        while (const std::optional<CallTask> task = receive(tasks_))
            perform(*task);
        folder_.remove();
        ::_exit(has_descendants() ? EXIT_FAILURE : left_nothing_status);
    }

private:
    template <typename Message>
    std::optional<Message> receive(Inbox<Message>& inbox) {
        std::array<char, 4 * kibibyte> chunk;
        while (true) {
            auto message = inbox.next();
            require(static_cast<bool>(message));
            if (*message)
                return std::move(*message);
            const ssize_t count =
                TEMP_FAILURE_RETRY(::read(channel_.get(), chunk.data(), chunk.size()));
            if (count <= 0)
                return std::nullopt;
            inbox.feed({chunk.data(), static_cast<std::size_t>(count)});
        }
    }

    void perform(const CallTask& task) {
        // Should both daemons be killed at once, nobody else would end a script that hangs.
        const auto limit = task.timeout + configuration_.kill_wait;
        ::alarm(std::chrono::ceil<std::chrono::seconds>(limit).count() + 1);

        deadline_ = std::chrono::steady_clock::now() + task.timeout;

        if (task.script)
            interpreter_.compile(task.script->path, task.script->text);
        Outcome outcome = interpreter_.call(task.invocation, task.context);
        end_if_fork(outcome);
        if (task.last || outcome.ending == Ending::load_failed || outcome.out_of_memory)
            exit(interpreter_.close(std::move(outcome)));
        folder_.empty();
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
        folder_.remove();
        send(
            Finished{std::move(outcome), alone ? Next::exits_alone : Next::exits_leaving_programs});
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

    void tell_user(std::string_view text) override {
        if (!is_fork())
            send(UserMessage{std::string(cut_to(text, max_user_message_bytes / 4))});
    }

    Duration time_left() const override { return deadline_ - std::chrono::steady_clock::now(); }

    LeaseAnswer lease(const LeaseWish& wish) override {
        if (is_fork())
            return {.refusal = "a process that the script has forked cannot lease"};
        send(wish);
        Inbox<LeaseAnswer> answers{decode<LeaseAnswer>, max_message_bytes};
        auto answer = receive(answers);
        require(answer.has_value());
        return *std::move(answer);
    }

    Result<std::filesystem::path> scratch() override { return folder_.path(); }

    void has_loaded_curl() override {
        if (!is_fork())
            send(LoadCurl{});
    }

    void observe(std::string_view json) override {
        if (!is_fork())
            send(Observation{std::string(json)});
    }

    void send(const Report& report) const { require(write_all(channel_.get(), encode(report))); }

    const Configure& configuration_;
    lua::Interpreter& interpreter_;

    const pid_t pid_ = ::getpid();
    Descriptor channel_;
    CallFolder folder_;
    std::chrono::steady_clock::time_point deadline_;
    Inbox<CallTask> tasks_{decode<CallTask>, max_task_bytes};
};

} // namespace

void run_child(Ready identity, const Configure& configuration, lua::Interpreter& interpreter) {
    ChildProcess(identity.child, configuration, interpreter).run(identity);
}

} // namespace sluarun::forkserver
