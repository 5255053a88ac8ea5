// sluarun-forkserver: started by the supervisor, never by hand.
#include "runner/forkserver/fork_server.hpp"
#include "runner/system/packet.hpp"
#include "runner/system/process_tree.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

namespace sluarun::forkserver {
namespace {

Result<Configure> read_configuration() {
    const auto order = decode<Order>(receive_packet(control_descriptor).value_or(Packet{}).bytes);
    if (const auto* configuration = order ? std::get_if<Configure>(&*order) : nullptr)
        return *configuration;
    return Error{"this program is for sluarun-supervisor to start"};
}

Result<> serve() {
    const auto configuration = read_configuration();
    if (!configuration)
        return configuration.error();
    if (const auto became = become_subreaper(); !became)
        return became.error();
    ::closefrom(calls_lock_descriptor + 1);
    ::prctl(PR_SET_NAME, "sluarun-forkserver");

    // What a script has written must not be lost in a buffer when it is killed.
    std::setvbuf(stdout, nullptr, _IONBF, 0);

    ForkServer(*configuration).serve();
    return {};
}

} // namespace
} // namespace sluarun::forkserver

// NOLINTNEXTLINE(bugprone-exception-escape): an abort is seen as a death, and mended.
int main() {
    const auto served = sluarun::forkserver::serve();
    if (!served)
        std::fprintf(stderr, "sluarun-forkserver: %s\n", served.error().message.c_str());
    return served ? 0 : 2;
}
