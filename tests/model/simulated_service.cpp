#include "tests/model/simulated_service.hpp"

#include "protocol/base/overloaded.hpp"
#include "protocol/wire/frame.hpp"

#include <gtest/gtest.h>

namespace sluarun::test {

using namespace std::chrono_literals;

SimulatedService::SimulatedService(const Settings& settings,
                                   const std::shared_ptr<SimulatedSite>& site, bool is_paused)
    : fabric(site->fabric), log(loop, settings, std::nullopt, Log::Destination::person),
      journal(loop, log, site), children(*site, settings.timeout),
      dispatcher(loop, settings, log, children),
      script(loop, settings, dispatcher, log, journal, site->journal.scripts),
      runs(loop, settings, log, journal, dispatcher, script),
      requests(settings, log, journal, runs) {
    runs.on_change = [](const auto&...) {};
    if (is_paused)
        runs.set_pause(Standstill{});
    script.source().refresh([] {});
    for (StoredRun run : site->journal.runs)
        requests.recover(std::move(run));
}

/// Delivers late, but in order.
struct SimulatedHost::Socket : std::enable_shared_from_this<Socket> {
    Socket(SimulatedService& far, PendingRequests& near) : service(far), pending(near) {}

    void carry(Clock::time_point& last, Callback deliver) {
        Simulation& simulation = Simulation::current();
        last = std::max(last + 1us, simulation.now() + simulation.up_to(5ms));
        simulation.after(last - simulation.now(), weak_from_this(), std::move(deliver));
    }

    void route(Request request);

    SimulatedService& service;
    PendingRequests& pending;
    Clock::time_point last_request;
    Clock::time_point last_reply;
    std::map<RequestId, RequesterPointer> open;
};

class SimulatedHost::OpenRequest final : public Requester {
public:
    OpenRequest(Socket& socket, const Request& request) : socket_(socket), id_(request.id) {
        made_at = request.made_at;
    }

    bool watching() const override { return false; }
    bool congested() const override { return false; }
    void show(Progress /*progress*/) override {}

    void matched(Sluid sluid) override {
        socket_.carry(socket_.last_reply,
                      std::bind_front(&PendingRequests::matched, &socket_.pending, id_, sluid));
    }

    void waits(const CallWait& /*wait*/) override {
        socket_.carry(socket_.last_reply, [&pending = socket_.pending, id = id_] {
            if (PendingRequest* entry = pending.find(id))
                entry->has_waited = true;
        });
    }

    void answer(Reply::Body body) override {
        EXPECT_FALSE(std::exchange(is_answered_, true)) << "the supervisor answers twice";
        const auto* ended = std::get_if<CompleteResult>(&body);
        EXPECT_FALSE(ended && ended->code == 0 && ended->message.empty() &&
                     socket_.service.fabric.contains(ended->sluid))
            << "a teardown is ok, but the fabric holds its run";
        socket_.carry(socket_.last_reply, std::bind_front(&PendingRequests::answered,
                                                          &socket_.pending, id_, std::move(body)));
        socket_.open.erase(RequestId{id_});
    }

private:
    Socket& socket_;
    RequestId id_;
    bool is_answered_ = false;
};

void SimulatedHost::Socket::route(Request request) {
    const auto requester = [&] {
        return open[request.id] = std::make_shared<OpenRequest>(*this, request);
    };
    std::visit(
        Overloaded{
            [&](request::StartJob& job) { service.requests.start(std::move(job), requester()); },
            [&](request::CompleteJob& job) {
                service.requests.complete(std::move(job), requester());
            },
            [&](request::Withdraw& start) { service.requests.withdraw(start, requester()); },
            [&](request::Cancel&) {
                if (const auto found = open.find(request.id); found != open.end())
                    Requester::cancel(found->second);
            },
            [](auto&) { ADD_FAILURE() << "a request that the model does not make"; },
        },
        request.body);
}

SimulatedHost::SimulatedHost(const Settings& settings)
    : pending(settings,
              {.send =
                   [this](std::string_view frame) {
                       if (socket_)
                           socket_->carry(
                               socket_->last_request,
                               std::bind_front(&Socket::route, socket_.get(),
                                               *decode_request(frame.substr(frame_header_bytes))));
                   },
               .now = [] { return Clock::now().time_since_epoch(); }}),
      settings_(settings) {
    tend();
}

void SimulatedHost::tend() {
    pending.tend();
    Simulation::current().after(200ms, alive_, [this] { tend(); });
}

void SimulatedHost::connect(SimulatedService& service) {
    socket_ = std::make_shared<Socket>(service, pending);
    pending.connected(true);
}

void SimulatedHost::disconnect() {
    socket_.reset();
    pending.disconnected("the supervisor has gone", true);
}

void SimulatedHost::freeze(Duration time) {
    if (!socket_ || !pending.is_connected() || socket_->last_request > Clock::now() + 10ms)
        return;
    socket_->last_request = Clock::now() + time;
    if (time > settings_.queue_timeout)
        Simulation::current().after(settings_.queue_timeout, socket_, [this] {
            pending.stalled("the supervisor has stopped answering");
            socket_->carry(socket_->last_request, [this] {
                socket_->carry(socket_->last_reply, [this] { pending.connected(true); });
            });
        });
}

} // namespace sluarun::test
