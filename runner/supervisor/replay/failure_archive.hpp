// Keeps the input of the latest failed calls in files, written from a thread of its own.
#pragma once

#include "protocol/failed_call.hpp"
#include "protocol/messages.hpp"

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <mutex>
#include <thread>

namespace sluarun {

class FailureArchive {
public:
    /// Without a state-dir nothing is kept.
    explicit FailureArchive(const std::filesystem::path& state_dir);

    /// Writes what is left.
    ~FailureArchive();

    /// Never waits for the disk. A call that cannot be written is let go: the log has its cause.
    void keep_if_failed(const Call& call, const Outcome& outcome);

    /// The oldest first.
    std::vector<SavedCall> list() const;

private:
    void write_until_closed();
    void recall();
    void write(const FailedCall& call);
    void shelve(const std::filesystem::path& file, const FailedCall& call, std::size_t bytes);

    std::filesystem::path folder_;
    std::uint64_t last_number_ = 0;

    mutable std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<FailedCall> unwritten_;
    std::deque<std::pair<SavedCall, std::size_t>> shelf_; // With each file's size.
    bool closed_ = false;
    std::thread thread_;
};

} // namespace sluarun
