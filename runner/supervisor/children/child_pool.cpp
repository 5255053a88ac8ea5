#include "runner/supervisor/children/child_pool.hpp"

#include "protocol/base/overloaded.hpp"
#include "protocol/base/text.hpp"
#include "protocol/posix/random.hpp"

namespace sluarun {
namespace {

// Without them, a setup with the journal on takes 1.2 times as long.
constexpr std::size_t spare_children = 2;

// A dry run or a step needs no more children than this, and would only pay for spare ones.
constexpr std::uint64_t children_before_spares = 8;

// An order to kill must not wait behind thousands of forks.
constexpr std::size_t max_ordered = 32;

} // namespace

ChildPool::ChildPool(Loop& loop, const Settings& settings, Log& log, ForkServerOrigin origin)
    : loop_(loop), settings_(settings), log_(log),
      link_(loop, settings, log, std::move(origin), *this), tidy_(loop), back_off_(loop),
      silence_(loop) {}

CallProcess* ChildPool::take() {
    while (!ready_.empty()) {
        ChildLink* child = ready_.front();
        ready_.pop_front();
        if (child->usable())
            return child;
        release(*child);
    }
    return nullptr;
}

void ChildPool::release(CallProcess& child) {
    released_.push_back(static_cast<ChildLink&>(child).id());
    tidy_soon();
}

/// Closing descriptors and refilling the pool wait until the answer has gone out.
void ChildPool::tidy_soon() {
    if (!tidy_.pending())
        tidy_.start({}, [this] {
            for (const ChildId id : std::exchange(released_, {}))
                children_.erase(id);
            spawn_up_to(wanted());
        });
}

void ChildPool::demand(std::size_t waiting) {
    waiting_ = waiting;
    spawn_up_to(waiting_);
}

/// A child may hang before it is ready, although its fork server answers.
void ChildPool::watch_orders() {
    if (waiting_ > 0 && !ordered_.empty() && !silence_.pending())
        silence_.start(link_.patience(), [this] {
            if (!ordered_.empty())
                link_.replace("has stopped answering");
        });
}

std::size_t ChildPool::wanted() const {
    return waiting_ + (spawned_ < children_before_spares ? 0 : spare_children);
}

void ChildPool::spawn_up_to(std::size_t count) {
    while (link_.running() && !back_off_.pending() && ordered_.size() < max_ordered &&
           ready_.size() + ordered_.size() < count) {
        // It names the child's scratch folder, so other users must not be able to guess it.
        const auto id = random_number<ChildId>();
        ++spawned_;
        ordered_.insert(id);
        link_.order(forkserver::Spawn{id});
    }
    watch_orders();
}

void ChildPool::fork_server_started() {
    silence_.cancel();
    spawn_up_to(wanted());
}

void ChildPool::heard(const forkserver::News& news, std::vector<Descriptor> descriptors) {
    std::visit(Overloaded{
                   [](forkserver::ProbeAnswer) {},
                   [&](forkserver::Ready ready) { welcome(ready, std::move(descriptors)); },
                   [&](forkserver::SpawnFailed failure) {
                       ordered_.erase(failure.child);
                       spawn_failed("cannot fork: " + error_text(failure.error_number));
                   },
                   [&](const Swept& report) {
                       if (report.gave_up)
                           log_.note(LogLevel::error, "a process that a script started cannot be "
                                                      "killed; going on without its end");
                       if (const auto child = children_.find(report.child);
                           child != children_.end())
                           child->second->swept(report);
                       else if (ordered_.erase(report.child) > 0)
                           spawn_failed("a new child died before it was ready");
                   },
               },
               news);
}

void ChildPool::welcome(forkserver::Ready identity, std::vector<Descriptor> descriptors) {
    ordered_.erase(identity.child);
    if (descriptors.size() < 3)
        return spawn_failed("cannot take a new child: " + error_text(EMFILE));
    auto& child = children_[identity.child];
    child = std::make_unique<ChildLink>(loop_, settings_, link_, identity, std::move(descriptors));
    ready_.push_back(child.get());
    problem_.clear();
    silence_.cancel();
    on_available();
}

void ChildPool::spawn_failed(std::string cause) {
    silence_.cancel();
    if (cause != problem_)
        log_.note(LogLevel::error, cause + "; calls wait until a child can be started");
    problem_ = std::move(cause);
    back_off_.start(std::chrono::milliseconds(50), [this] { spawn_up_to(waiting_); });
}

void ChildPool::fork_server_died() {
    ordered_.clear();
    for (ChildLink* child : std::exchange(ready_, {}))
        release(*child);
    for (const auto& [id, child] : children_)
        child->fork_server_died();
}

void ChildPool::fork_server_swept() {
    for (const auto& [id, child] : children_)
        child->fork_server_swept();
}

} // namespace sluarun
