#include "runner/supervisor/hosts/session.hpp"

namespace sluarun {

class Session::OpenRequest final : public Requester {
public:
    OpenRequest(std::weak_ptr<Session> session, RequestId id, bool watched)
        : session_(std::move(session)), id_(id), watched_(watched) {}

    bool watching() const override { return watched_ && !session_.expired(); }
    void show(Progress progress) override { send(std::move(progress)); }
    void matched(Sluid sluid) override { send(reply::Matched{sluid}); }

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

RequesterPointer Session::open_request(RequestId request, bool watched) {
    auto requester = std::make_shared<OpenRequest>(weak_from_this(), request, watched);
    requester->origin = id;
    return open_[request] = std::move(requester);
}

void Session::cancel(RequestId request) {
    const auto found = open_.find(request);
    if (found == open_.end())
        return;
    const RequesterPointer requester = found->second;
    if (const auto on_cancel = std::exchange(requester->on_cancel, nullptr))
        on_cancel();
}

} // namespace sluarun
