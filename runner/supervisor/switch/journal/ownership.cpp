#include "runner/supervisor/switch/journal/ownership.hpp"

#include <unistd.h>

namespace sluarun {

void end_if_taken_over(const StateFolder& folder) {
    if (!folder.was_taken_over())
        return;
    write_all(STDERR_FILENO, "another controller has taken the state-dir over\n");
    ::_exit(EXIT_FAILURE);
}

Ownership::Ownership(Loop& loop, std::shared_ptr<const StateFolder> folder, Callback on_doubt_over)
    : folder_(std::move(folder)), on_doubt_over_(std::move(on_doubt_over)), timer_(loop),
      checker_(loop) {
    look();
}

void Ownership::look() {
    timer_.start(between_looks, [this] { look(); });
    if (rounds_unanswered_++ > 0)
        return on_doubt_over_();
    checker_.run([this, folder = folder_, began = Clock::now()] {
        end_if_taken_over(*folder);
        return [this, began] {
            ours_at_ = began;
            rounds_unanswered_ = 0;
            on_doubt_over_();
        };
    });
}

} // namespace sluarun
