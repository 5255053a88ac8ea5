// Keeps the input of the latest failed calls in files, written from a thread of its own.
#pragma once

#include "protocol/kinds/switch/failed_call.hpp"
#include "protocol/messages/messages.hpp"
#include "runner/supervisor/io/worker.hpp"

#include <deque>
#include <filesystem>

namespace sluarun {

class FailureArchive {
public:
    /// Without a state-dir nothing is kept.
    FailureArchive(Loop& loop, const std::filesystem::path& state_dir);

    /// Writes what is left.
    ~FailureArchive();

    /// Never waits for the disk. A call that cannot be written is let go: the log has its cause.
    void keep_if_failed(const Call& call, const Outcome& outcome);

    /// The oldest first.
    const std::vector<SavedCall>& list() const { return saved_; }

private:
    class Folder;
    void write_unwritten();

    std::shared_ptr<Folder> folder_; // The writer's.
    std::deque<FailedCall> unwritten_;
    std::vector<SavedCall> saved_;
    bool writing_ = false;
    Worker writer_;
};

} // namespace sluarun
