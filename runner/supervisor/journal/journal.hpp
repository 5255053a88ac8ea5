// Writes the journal from a thread of its own. What arrives during one commit shares the next.
#pragma once

#include "runner/supervisor/journal/journal_file.hpp"
#include "runner/supervisor/journal/state_folder.hpp"
#include "runner/supervisor/log/log.hpp"

namespace sluarun {

class Journal {
public:
    using Written = std::function<void(const Result<>&)>;

    /// Without a file nothing is kept, and every write succeeds at once. A `shared` folder is
    /// watched, and the process ends as soon as another has taken it over.
    Journal(Loop& loop, Log& log, std::unique_ptr<JournalFile> file, const StateFolder* shared);

    /// Commits what is left.
    ~Journal();

    bool durable() const { return file_ != nullptr; }

    // A change that fails is kept, and tried again with each later commit.
    void put(const StoredRun& run, Written written = {});
    void erase(Sluid sluid, Written written = {});
    void keep(const std::string& role, StoredScript script);

    /// Why the journal cannot be written; empty if it can.
    const std::string& problem() const { return problem_; }

    /// False if a shared folder has not been seen to be ours for a while, as after the host hung.
    bool is_surely_ours() const;
    Callback on_sure_again = [] {};

private:
    void changed(Written written);
    void commit_soon(Duration delay);
    void hand_over();
    void write_until_closed();
    void end_if_taken_over();
    void committed(const Result<>& result, const Result<>& health);
    void take_back_batch();

    Loop& loop_;
    Log& log_;
    std::unique_ptr<JournalFile> file_;
    const StateFolder* shared_;
    std::atomic<Clock::time_point> ours_at_ = Clock::now();
    std::string problem_; // Changes only between commits.
    Timer timer_;

    JournalChanges gathering_;
    std::vector<Written> gathering_callbacks_;
    JournalChanges batch_; // The thread's while `writing_`.
    std::vector<Written> batch_callbacks_;
    bool writing_ = false;

    std::mutex mutex_;
    std::condition_variable wake_;
    bool batch_ready_ = false;
    bool closed_ = false;
    std::thread thread_;
};

} // namespace sluarun
