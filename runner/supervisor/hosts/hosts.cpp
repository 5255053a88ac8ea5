#include "runner/supervisor/hosts/hosts.hpp"

#include "protocol/base/text.hpp"

namespace sluarun {

Hosts::Hosts(Loop& loop, const Settings& settings, Log& log, SessionHandlers handlers)
    : loop_(loop), settings_(settings), log_(log), handlers_(std::move(handlers)),
      jobs_deadline_(loop) {}

std::uint64_t Hosts::admit(Descriptor socket) {
    const std::uint64_t id = ++last_id_;
    const auto pass_on = [this, id](Request request) {
        handlers_.request(*sessions_.at(id), std::move(request));
    };
    sessions_[id] = std::make_shared<Session>(
        loop_, id, std::move(socket),
        ConnectionHandlers{pass_on, std::bind_front(&Hosts::closed, this, id)});
    return id;
}

void Hosts::closed(std::uint64_t id, std::string_view reason) {
    if (!reason.empty())
        log_.note(LogLevel::error, formatted("dropped a client: {}", reason));
    const auto session = sessions_.extract(id);
    handlers_.left(*session.mapped());
    if (!has_supplier())
        jobs_arrived(round_, std::nullopt);
}

void Hosts::broadcast(const Reply::Body& news, std::uint64_t except) {
    for (const auto& [id, session] : sessions_)
        if (session->hello.mirrors_runs && id != except)
            session->send(news);
}

std::vector<std::string> Hosts::faults() const {
    std::vector<std::string> faults;
    for (const auto& [id, session] : sessions_)
        faults.append_range(session->faults);
    return faults;
}

Session* Hosts::supplier() const {
    Session* latest = nullptr;
    for (const auto& [id, session] : sessions_)
        if (session->hello.supplies_jobs)
            latest = session.get();
    return latest;
}

void Hosts::fetch_jobs(std::function<void(std::optional<JobList>)> then) {
    if (!has_supplier())
        return then(std::nullopt);
    on_jobs_ = std::move(then);
    supplier()->send(reply::JobsWanted{}, ++round_);
    jobs_deadline_.start(settings_.queue_timeout, [this] { jobs_arrived(round_, std::nullopt); });
}

void Hosts::jobs_arrived(RequestId round, std::optional<JobList> list) {
    if (round != round_ || !on_jobs_)
        return;
    jobs_deadline_.cancel();
    std::exchange(on_jobs_, nullptr)(std::move(list));
}

void Hosts::report_bad_nodes(std::vector<BadNode> nodes) {
    if (has_supplier())
        supplier()->send(reply::BadNodes{std::move(nodes)});
}

} // namespace sluarun
