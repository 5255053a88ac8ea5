#include "runner/supervisor/children/fork_server_link.hpp"

#include "protocol/base/text.hpp"
#include "runner/supervisor/children/child_pool.hpp"
#include "runner/system/process_tree.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace sluarun {
namespace {

using namespace std::chrono_literals;

constexpr ChildId fork_server_id = 1;
constexpr int program_descriptor = forkserver::calls_lock_descriptor + 1;

/// A copy that no placing of the fork server's own descriptors can overwrite.
Descriptor out_of_the_way(const Descriptor& descriptor) {
    return Descriptor(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, program_descriptor + 1));
}

} // namespace

ForkServerLink::ForkServerLink(Loop& loop, const Settings& settings, Log& log,
                               ForkServerOrigin origin, ChildPool& pool)
    : loop_(loop), settings_(settings), log_(log), origin_(std::move(origin)), pool_(pool),
      sweeper_(settings.kill_wait,
               forkserver::sweep_patience(settings.timeout, settings.kill_wait)),
      timer_(loop), pulse_(loop) {
    loop_.on_signal(SIGCHLD, [this] {
        if (running())
            replace_if_dead();
        else if (!sweeper_.idle())
            sweep();
    });
}

void ForkServerLink::start(Descriptor calls_lock) {
    calls_lock_ = std::move(calls_lock);
    launch();
}

void ForkServerLink::launch() {
    const bool is_first = std::exchange(launched_, Clock::now()) == Clock::time_point();
    std::array ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    const forkserver::Configure configuration{settings_.timeout, settings_.kill_wait,
                                              settings_.memory_limit, origin_.descriptor_limit,
                                              !is_first || !settings_.state_dir.empty()};
    const bool configured =
        ours && send_packet(ours.get(), encode(forkserver::Order(configuration)));
    const auto pid = configured ? spawn(theirs) : system_error("start the fork server");
    if (!pid) {
        pool_.spawn_failed(pid.error().message);
        timer_.start(1s, [this] { launch(); });
        return;
    }
    pid_ = *pid;
    sweeper_.add(fork_server_id, pid_);
    control_.emplace(loop_, std::move(ours));
    control_->when_readable([this] { receive(); });
    send_preload();
    pool_.fork_server_started();
}

Result<pid_t> ForkServerLink::spawn(const Descriptor& control) const {
    const Descriptor socket = out_of_the_way(control);
    const Descriptor lock = out_of_the_way(calls_lock_);
    const Descriptor program = out_of_the_way(origin_.program);
    if (!socket || !program || (calls_lock_ && !lock))
        return system_error("start the fork server");

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    ::posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, socket.get(), forkserver::control_descriptor);
    if (lock)
        ::posix_spawn_file_actions_adddup2(&actions, lock.get(), forkserver::calls_lock_descriptor);
    ::posix_spawn_file_actions_adddup2(&actions, program.get(), program_descriptor);

    // A session of its own keeps the terminal and its signals away from scripts.
    posix_spawnattr_t attributes;
    sigset_t every_signal;
    ::sigfillset(&every_signal);
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    pid_t pid = 0;
    std::string name = "sluarun-forkserver";
    const std::array<char*, 2> arguments{name.data(), nullptr};
    const std::string path = formatted("/proc/self/fd/{}", program_descriptor);
    const int error =
        ::posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        return Error{"cannot start the fork server: " + error_text(error)};
    return pid;
}

void ForkServerLink::order(const forkserver::Order& order) {
    if (!running())
        return;
    unsent_.push_back({encode(order)});
    flush();
    has_new_order_ = true;
    if (!pulse_.pending())
        pulse_.start(1s, [this] { check_pulse(); });
}

/// Counts its own rounds, not the time, so that a supervisor that was suspended blames nobody.
void ForkServerLink::check_pulse() {
    constexpr int most_silent_seconds = 4;
    if (silent_seconds_) {
        // On a busy machine it may only be waiting for a core. `patience` ends one that spins.
        const auto server = Descendant::find(pid_, ::getpid());
        if (!(server && server->is_runnable) && ++*silent_seconds_ == most_silent_seconds)
            return replace("has stopped answering");
    } else if (std::exchange(has_new_order_, false)) {
        silent_seconds_ = 0;
        unsent_.push_back({encode(forkserver::Order(forkserver::Probe{}))});
        flush();
    } else {
        return;
    }
    pulse_.start(1s, [this] { check_pulse(); });
}

void ForkServerLink::preload(ScriptPointer script) {
    preloaded_ = std::move(script);
    send_preload();
}

/// If this fails, calls only take longer: each then carries its script.
void ForkServerLink::send_preload() {
    if (!running() || !preloaded_)
        return;
    Descriptor source(::memfd_create("script", MFD_CLOEXEC));
    if (!write_all(source.get(), preloaded_->source.path + '\0' + preloaded_->source.text) ||
        ::lseek(source.get(), 0, SEEK_SET) != 0)
        return;
    unsent_.push_back({encode(forkserver::Order(forkserver::Preload{preloaded_->id}))});
    unsent_.back().descriptors.push_back(std::move(source));
    flush();
}

void ForkServerLink::flush() {
    for (; !unsent_.empty(); unsent_.pop_front()) {
        const Packet& packet = unsent_.front();
        if (!send_packet(control_->get(), packet.bytes, packet.descriptors) && errno == EAGAIN)
            return control_->when_writable([this] { flush(); });
    }
}

void ForkServerLink::receive() {
    while (std::optional<Packet> packet = receive_packet(control_->get())) {
        const auto news = forkserver::decode<forkserver::News>(packet->bytes);
        if (!news)
            return replace("has died");
        if (std::holds_alternative<forkserver::ProbeAnswer>(*news))
            silent_seconds_.reset();
        else if (silent_seconds_)
            silent_seconds_ = 0;
        pool_.heard(*news, std::move(packet->descriptors));
        if (!running())
            return;
    }
    control_->when_readable([this] { receive(); });
}

/// A new child that is stopped before it has closed the control socket would hide the death.
void ForkServerLink::replace_if_dead() {
    siginfo_t death{};
    if (::waitid(P_PID, pid_, &death, WEXITED | WNOHANG | WNOWAIT) == 0 && death.si_pid != 0)
        replace("has died");
}

Duration ForkServerLink::patience() const {
    return forkserver::sweep_patience(settings_.timeout, settings_.kill_wait) + 2s;
}

void ForkServerLink::replace(std::string_view reason) {
    if (!running())
        return;
    log_.note(LogLevel::error, formatted("the fork server {}; starting another", reason));
    hang_up();
    sweeper_.stop(fork_server_id);
    timer_.start({}, [this] { sweep(); });
}

void ForkServerLink::shut_down(Callback done) {
    shut_down_ = std::move(done);
    if (!running())
        return timer_.start({}, [this] { sweep(); });

    // It sweeps up by itself. A second SIGTERM from here would cut short a program's own clean-up.
    hang_up();
    timer_.start(settings_.kill_wait + 100ms, [this] {
        sweeper_.stop(fork_server_id);
        sweep();
    });
}

void ForkServerLink::hang_up() {
    control_.reset();
    unsent_.clear();
    pulse_.cancel();
    silent_seconds_.reset();
    pool_.fork_server_died();
}

void ForkServerLink::sweep() {
    for (const Swept& swept : sweeper_.advance())
        if (swept.gave_up)
            log_.note(LogLevel::error, "a process cannot be killed; going on without its end");
    if (const auto deadline = sweeper_.next_deadline())
        return timer_.start(*deadline - Clock::now(), [this] { sweep(); });
    if (!sweeper_.idle())
        return;

    timer_.cancel();
    if (shut_down_)
        return shut_down_();
    pool_.fork_server_swept();
    // One that dies at once is not restarted in a tight loop.
    pause_ = Clock::now() - launched_ > 1s ? 0ms : std::clamp<Duration>(2 * pause_, 5ms, 500ms);
    timer_.start(pause_, [this] { launch(); });
}

} // namespace sluarun
