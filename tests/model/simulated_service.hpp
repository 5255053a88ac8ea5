// The supervisor's real logic on a simulated site, and the client's real ledger on a simulated
// socket.
#pragma once

#include "client/ledger.hpp"
#include "runner/supervisor/runs/run_desk.hpp"
#include "tests/model/simulated_site.hpp"

namespace sluarun::test {

/// One life of a supervisor. To destroy it is to kill it.
struct SimulatedService {
    SimulatedService(const Settings& settings, const std::shared_ptr<SimulatedSite>& site);

    const std::set<Sluid>& fabric;
    Loop loop;
    Log log;
    Journal journal;
    SimulatedChildren children;
    Dispatcher dispatcher;
    SiteScript script;
    RunDriver driver;
    RunDesk desk;
};

class SimulatedHost {
public:
    explicit SimulatedHost(const Settings& settings);

    void connect(SimulatedService& service);

    /// What is still in the socket is lost.
    void disconnect();

    /// The supervisor reads nothing from this host for so long.
    void freeze(Duration time);

    Ledger ledger;

private:
    struct Socket;
    class OpenRequest;
    void tend();

    const Settings& settings_;
    std::shared_ptr<Socket> socket_;
    std::shared_ptr<int> alive_ = std::make_shared<int>();
};

} // namespace sluarun::test
