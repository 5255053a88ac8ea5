// Writes the journal from a thread of its own. What arrives during one commit shares the next.
#pragma once

#include "runner/supervisor/io/worker.hpp"
#include "runner/supervisor/log/log.hpp"
#include "runner/supervisor/switch/journal/journal_store.hpp"

namespace sluarun {

class Journal {
public:
    /// Never comes if the file system hangs, so whoever waits for it needs a deadline.
    using Written = std::function<void(const Result<>&)>;

    /// Without a store nothing is kept, and every write succeeds at once.
    Journal(Loop& loop, Log& log, std::shared_ptr<JournalStore> store);

    /// Commits what is left.
    ~Journal();

    bool has_store() const { return store_ != nullptr; }
    bool is_on_disk() const { return is_on_disk_; }

    // A change that fails is kept, and tried again with each later commit.
    void put(const StoredRun& run, Written written = {});
    void erase(Sluid sluid, Written written = {});
    void keep(const std::string& role, StoredScript script);
    void keep(PauseChange pause, Written written);

    /// Goes with the next commit.
    void note_freed(const Lease& lease, std::optional<FreedTurn> turn);

    /// For all changes so far.
    void when_written(Written written);

    bool has_stalled() const;

    /// Why the journal cannot be written; empty if it can.
    std::string problem() const;

private:
    void commit_soon(Duration delay);
    void hand_over();
    void watch_for_stall();
    void committed(const Result<>& result);
    void set_problem(std::string problem);

    Log& log_;
    const bool is_on_disk_;
    std::shared_ptr<JournalStore> store_; // The writer's.
    std::string problem_;
    Timer timer_;
    Timer watch_;

    JournalChanges gathering_;
    std::vector<Written> gathering_callbacks_;
    std::shared_ptr<JournalChanges> batch_; // While it is being written; nobody changes it then.
    std::vector<Written> batch_callbacks_;
    Clock::time_point batch_began_;
    Worker writer_;
};

} // namespace sluarun
