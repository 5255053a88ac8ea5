#include "runner/supervisor/children/output_source.hpp"

#include <sys/ioctl.h>

namespace sluarun {

OutputSource::OutputSource(Loop& loop, Descriptor pipe, Stream stream, bool unbuffered,
                           OutputSink& sink)
    : pipe_(loop, std::move(pipe)), cutter_(stream, unbuffered), sink_(sink), next_visit_(loop) {
    pipe_.when_readable([this] { visit(); });
}

void OutputSource::visit() {
    if (sealed_ || sink_.congested())
        return next_visit_.start(congestion_pause, [this] { visit(); });
    for (int count = 0; count < records_per_round; ++count) {
        if (const auto record = cutter_.next()) {
            sink_.take(*record);
            continue;
        }
        const auto bytes = pipe_.read();
        if (!bytes)
            return;
        if (bytes->empty())
            return pipe_.when_readable([this] { visit(); });
        cutter_.feed(*bytes);
    }
    next_visit_.start({}, [this] { visit(); });
}

void OutputSource::seal() {
    sealed_ = true;
    // Only what is there now: a resident's programs may go on writing.
    int waiting = 0;
    ::ioctl(pipe_.get(), FIONREAD, &waiting);
    while (waiting > 0) {
        const std::string_view bytes = pipe_.read().value_or("");
        cutter_.feed(bytes);
        waiting = bytes.empty() ? 0 : waiting - static_cast<int>(bytes.size());
    }
}

bool OutputSource::drain() {
    constexpr int last_records_per_round = 16 * records_per_round;
    for (int count = 0; sealed_ && count < last_records_per_round; ++count) {
        if (const auto record = cutter_.next(true))
            sink_.take(*record);
        else
            sealed_ = false;
    }
    return !sealed_;
}

} // namespace sluarun
