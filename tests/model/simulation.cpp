#include "tests/model/simulation.hpp"

#include "runner/supervisor/io/worker.hpp"
#include "runner/supervisor/scripts/script_file.hpp"

#include <deque>

namespace sluarun {

using namespace std::chrono_literals;
using test::Simulation;

namespace {

Simulation* simulation = nullptr;

/// A file system mostly answers at once, and now and then hangs.
Duration file_system_delay() {
    if (simulation->file_system_hangs)
        return 24h;
    return simulation->up_to(simulation->fault_one_in(150) ? 15s : 2ms);
}

} // namespace

Simulation::Simulation(unsigned seed) : random_(seed) {
    simulation = this;
}

Simulation& Simulation::current() {
    return *simulation;
}

void Simulation::after(Duration delay, std::weak_ptr<void> owner, Callback callback) {
    events_.emplace(now() + std::max(delay, Duration::zero()),
                    std::pair(std::move(owner), std::move(callback)));
}

void Simulation::run_for(Duration time) {
    const auto end = now() + time;
    while (!events_.empty() && events_.begin()->first < end) {
        const auto event = events_.extract(events_.begin());
        now_ = std::max(now_, event.key());
        if (const auto alive = event.mapped().first.lock())
            event.mapped().second();
    }
    now_ = std::max(now_, end);
}

Clock::time_point Clock::now() {
    return simulation->now();
}

std::chrono::milliseconds Clock::since_1970() {
    return std::chrono::floor<std::chrono::milliseconds>(now().time_since_epoch());
}

struct Loop::State {
    std::shared_ptr<int> alive = std::make_shared<int>();
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;

void Loop::post(Callback callback) {
    simulation->after({}, state_->alive, std::move(callback));
}

struct Timer::State {
    Callback callback;
};

void Timer::start(Duration delay, Callback callback) {
    state_ = std::make_shared<State>(State{std::move(callback)});
    const auto fire = [waiting = std::weak_ptr(state_)] {
        if (const auto state = waiting.lock())
            std::exchange(state->callback, nullptr)();
    };
    simulation->after(delay, loop_.state_->alive, fire);
}

void Timer::cancel() {
    state_.reset();
}

bool Timer::pending() const {
    return state_ && state_->callback;
}

/// It may hang before its work has had any effect, or after. What is left at its end is lost.
struct Worker::State : std::enable_shared_from_this<State> {
    void begin_next() {
        simulation->after(file_system_delay(), weak_from_this(), [this] {
            simulation->after(file_system_delay(), weak_from_this(),
                              [this, then = queue.front()()] {
                                  queue.pop_front();
                                  if (!queue.empty())
                                      begin_next();
                                  then();
                              });
        });
    }

    std::deque<Work> queue;
};

Worker::Worker(Loop& loop) : state_(std::make_shared<State>()), retry_(loop) {}
Worker::~Worker() = default;

void Worker::run(Work work) {
    state_->queue.push_back(std::move(work));
    if (state_->queue.size() == 1)
        state_->begin_next();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the declaration is the product's.
Result<std::optional<std::string>> ScriptFile::read_if_changed(bool /*guarded*/) {
    if (!simulation->script_text)
        return Error{"the script has been deleted"};
    return simulation->script_text;
}

} // namespace sluarun
