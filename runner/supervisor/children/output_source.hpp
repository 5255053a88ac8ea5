// Turns what a child writes to one pipe into records, a bounded share in each round of the loop.
#pragma once

#include "runner/supervisor/io/loop.hpp"
#include "runner/supervisor/log/record_cutter.hpp"

namespace sluarun {

class OutputSink {
public:
    virtual void take(const OutputRecord& record) = 0;

    /// While this holds, sources stop reading, and so the script waits on its own pipe.
    virtual bool congested() const = 0;

protected:
    ~OutputSink() = default;
};

/// How long a source waits before it asks a congested sink again.
inline constexpr Duration congestion_pause = std::chrono::milliseconds(1);

/// The share of one source in one round.
inline constexpr int records_per_round = 16;

class OutputSource {
public:
    OutputSource(Loop& loop, Descriptor pipe, Stream stream, bool unbuffered, OutputSink& sink);

    /// Takes in all that has been written so far, and no more until `drain` has returned true.
    void seal();

    /// Hands over a share of that, at the end an unterminated last line. True once all is out.
    bool drain();

private:
    void visit();

    Watch pipe_;
    RecordCutter cutter_;
    OutputSink& sink_;
    Timer next_visit_;
    bool sealed_ = false;
};

} // namespace sluarun
