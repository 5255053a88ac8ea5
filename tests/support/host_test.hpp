// A fixture that is a host: it opens a client with a private supervisor, and waits for answers.
#pragma once

#include "client/client.hpp"
#include "tests/support/process_test.hpp"

#include <future>
#include <mutex>

namespace sluarun::test {

/// One request's answer, and the calls that led to it.
template <typename Answer>
class Pending {
public:
    /// Throws if it does not come.
    Answer get() const {
        if (state_->future.wait_for(2 * patience) != std::future_status::ready)
            throw std::runtime_error("no answer came");
        return state_->future.get();
    }

    bool answered() const {
        return state_->future.wait_for(Duration::zero()) == std::future_status::ready;
    }

    template <typename Event>
    std::vector<Event> seen() const {
        const std::lock_guard lock(state_->mutex);
        std::vector<Event> events;
        for (const Progress& progress : state_->progress)
            if (const auto* event = std::get_if<Event>(&progress))
                events.push_back(*event);
        return events;
    }

    /// A second answer throws.
    auto callback() const {
        return [state = state_](const Answer& answer) {
            EXPECT_NO_THROW(state->promise.set_value(answer));
            return Disposition::kept;
        };
    }

    Watcher watcher() const {
        return [state = state_](const Progress& progress) {
            const std::lock_guard lock(state->mutex);
            state->progress.push_back(progress);
        };
    }

    Ticket ticket = Ticket::none;
    CompletionMode mode = CompletionMode::sync;

private:
    struct State {
        std::promise<Answer> promise;
        std::shared_future<Answer> future = promise.get_future();
        std::mutex mutex;
        std::vector<Progress> progress;
    };

    std::shared_ptr<State> state_ = std::make_shared<State>();
};

JobRecord make_job(std::uint32_t id, const std::string& nodes = {});

class HostTest : public ProcessTest {
protected:
    HostTest();

    /// The script starts in the scratch folder, and may use these:
    ///   note(...)    appends a line to the file "notes"
    ///   exists(name) says whether a file does
    ///   await(name)  waits until it does
    void write_script(const std::string& text);

    /// Closes any earlier client.
    void open();
    void open(const std::string& script);

    /// `script` with these bodies in the two job functions.
    void open_with(const std::string& setup, const std::string& teardown = "return 0",
                   const std::string& rest = {});

    Pending<StartResult> start(const JobRecord& job);
    Pending<CompleteResult> complete(const JobRecord& job);
    Pending<Outcome> call(Call call);

    std::vector<std::string> notes() const { return scratch.lines("notes"); }
    [[nodiscard]] bool noted(const std::string& line) const;
    std::vector<RunDetail> runs() const;
    std::string log() const;
    [[nodiscard]] bool logged(const std::string& part) const;

    /// The only descendant of that name.
    static pid_t process_named(const std::string& name);

    ClientOptions options;

private:
    mutable std::mutex log_mutex_;
    std::string log_;

protected:
    std::unique_ptr<Client> client; // Last, so that it closes while its hooks still work.
};

} // namespace sluarun::test
