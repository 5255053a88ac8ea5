#include "runner/supervisor/hosts/session.hpp"

namespace sluarun {

class Session::OpenRequest final : public Requester {
public:
    OpenRequest(std::weak_ptr<Session> session, RequestId id, bool watched)
        : session_(std::move(session)), id_(id), watched_(watched) {}

    bool watching() const override { return watched_ && !has_left(); }
    bool has_left() const override { return session_.expired(); }
    void show(Progress progress) override { send(std::move(progress)); }
    void matched(Sluid sluid) override { send(reply::Matched{sluid}); }
    void waits(const CallWait& wait) override { send(wait); }

    bool congested() const override {
        return watching() && session_.lock()->connection_.congested();
    }

    void answer(Reply::Body body) override {
        if (const auto session = session_.lock()) {
            session->connection_.answer({id_, std::move(body)});
            session->open_.erase(RequestId{id_});
        }
    }

private:
    void send(Reply::Body body) const {
        if (const auto session = session_.lock())
            session->send(std::move(body), id_);
    }

    std::weak_ptr<Session> session_;
    RequestId id_;
    bool watched_;
};

RequesterPointer Session::open_request(const Request& request) {
    auto requester = std::make_shared<OpenRequest>(weak_from_this(), request.id, request.watched);
    requester->origin = id;
    requester->made_at = request.made_at;
    return open_[request.id] = std::move(requester);
}

void Session::cancel(RequestId request) {
    if (const auto found = open_.find(request); found != open_.end())
        Requester::cancel(found->second);
}

} // namespace sluarun
