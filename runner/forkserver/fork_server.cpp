#include "runner/forkserver/fork_server.hpp"

#include "protocol/base/overloaded.hpp"
#include "runner/forkserver/child.hpp"
#include "runner/system/call_folder.hpp"
#include "runner/system/http.hpp"
#include "runner/system/packet.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace sluarun::forkserver {
namespace {

Descriptor divert_signals() {
    sigset_t diverted;
    ::sigemptyset(&diverted);
    for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP})
        ::sigaddset(&diverted, number);
    ::sigprocmask(SIG_BLOCK, &diverted, nullptr);
    return Descriptor(::signalfd(-1, &diverted, SFD_CLOEXEC | SFD_NONBLOCK));
}

} // namespace

ForkServer::ForkServer(const Configure& configuration)
    : configuration_(configuration), interpreter_(configuration.memory_limit),
      sweeper_(configuration.kill_wait,
               sweep_patience(configuration.timeout, configuration.kill_wait)),
      signals_(divert_signals()) {}

void ForkServer::serve() {
    if (configuration_.removes_stale_folders)
        remove_stale_call_folders();
    while (!winding_down_ || !sweeper_.idle()) {
        wait_for_work();
        read_signals();
        read_orders();
        for (const Swept& swept : sweeper_.advance()) {
            remove_call_folder(swept.child);
            tell(swept);
        }
    }
}

void ForkServer::wait_for_work() const {
    int milliseconds = -1;
    if (const auto deadline = sweeper_.next_deadline()) {
        const Duration left = std::max<Duration>(*deadline - Sweeper::Clock::now(), {});
        milliseconds = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count());
    }
    std::array<pollfd, 2> watched{{{signals_.get(), POLLIN}, {control_descriptor, POLLIN}}};
    ::poll(watched.data(), winding_down_ ? 1 : 2, milliseconds);
}

void ForkServer::read_signals() {
    std::array<signalfd_siginfo, 4> received;
    const ssize_t bytes = ::read(signals_.get(), received.data(), sizeof received);
    for (ssize_t index = 0; index < bytes / ssize_t{sizeof(signalfd_siginfo)}; ++index)
        if (received.at(index).ssi_signo == SIGTERM || received.at(index).ssi_signo == SIGINT)
            wind_down();
}

void ForkServer::read_orders() {
    // A stream of orders must not put off reaping and killing.
    constexpr int orders_per_round = 8;
    for (int count = 0; count < orders_per_round && !winding_down_; ++count) {
        const std::optional<Packet> packet = receive_packet(control_descriptor);
        if (!packet)
            return;
        const auto order = decode<Order>(packet->bytes);
        if (!order)
            return wind_down();
        std::visit(Overloaded{
                       [](const Configure&) {},
                       [&](Preload given) {
                           if (!packet->descriptors.empty())
                               preload(given.script, packet->descriptors.front());
                       },
                       [&](Spawn given) { spawn(given); },
                       [&](Stop given) { sweeper_.stop(given.child); },
                       [&](Probe) { tell(ProbeAnswer{}); },
                       [](LoadCurl) { std::ignore = load_curl(); },
                   },
                   *order);
    }
}

void ForkServer::preload(ScriptId script, const Descriptor& source) {
    const std::string content = read_all(source.get()).value_or("");
    const std::size_t path_end = content.find('\0');
    if (path_end == std::string::npos)
        return;
    const std::string_view view = content;
    interpreter_.compile(view.substr(0, path_end), view.substr(path_end + 1));
    script_ = script;
}

void ForkServer::spawn(Spawn order) {
    const pid_t pid = ::fork();
    if (pid < 0)
        return tell(SpawnFailed{order.child, errno});
    if (pid == 0) {
        ::close(signals_.get());
        run_child({order.child, script_}, configuration_, interpreter_);
    }
    sweeper_.add(order.child, pid);
}

void ForkServer::tell(const News& news) const {
    // Calls killed by our own exit are lost, which the supervisor learns when the socket closes.
    if (!winding_down_)
        send_packet(control_descriptor, encode(news));
}

void ForkServer::wind_down() {
    if (!std::exchange(winding_down_, true))
        ::close(control_descriptor);
    sweeper_.stop_all();
}

} // namespace sluarun::forkserver
