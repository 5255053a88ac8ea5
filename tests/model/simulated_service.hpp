// The supervisor's real logic on a simulated site, and the client's real pending requests on a
// simulated socket.
#pragma once

#include "client/core/pending_requests.hpp"
#include "runner/supervisor/switch/runs/run_requests.hpp"
#include "tests/model/simulated_site.hpp"

namespace sluarun::test {

/// One life of a supervisor. To destroy it is to kill it.
struct SimulatedService {
    SimulatedService(const Settings& settings, const std::shared_ptr<SimulatedSite>& site,
                     bool is_paused);

    const std::set<Sluid>& fabric;
    Loop loop;
    Log log;
    Journal journal;
    SimulatedChildren children;
    Dispatcher dispatcher;
    SiteScript script;
    RunTable runs;
    RunRequests requests;
};

class SimulatedHost {
public:
    explicit SimulatedHost(const Settings& settings);

    void connect(SimulatedService& service);

    /// What is still in the socket is lost.
    void disconnect();

    /// The supervisor reads nothing from this host for so long.
    void freeze(Duration time);

    PendingRequests pending;

private:
    struct Socket;
    class OpenRequest;
    void tend();

    const Settings& settings_;
    std::shared_ptr<Socket> socket_;
    std::shared_ptr<int> alive_ = std::make_shared<int>();
};

} // namespace sluarun::test
