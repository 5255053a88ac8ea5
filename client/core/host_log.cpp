#include "client/core/host_log.hpp"

#include "protocol/base/text.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>

namespace sluarun {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// A digit in front is a line's level.
struct Relay : std::enable_shared_from_this<Relay> {
    Relay(asio::io_context& context, Descriptor source, const HostHooks& host)
        : stream(context, source.release()), hooks(host) {}

    void read() {
        asio::async_read_until(stream, asio::dynamic_buffer(text), '\n',
                               [self = shared_from_this()](error_code error, std::size_t) {
                                   if (!error)
                                       self->pass_on();
                               });
    }

    /// Reads on first, so that a hook that throws costs only these lines.
    void pass_on() {
        const std::string lines = text.substr(0, text.rfind('\n') + 1);
        text.erase(0, lines.size());
        read();
        for (std::string_view rest = lines; hooks.log && !rest.empty();) {
            const auto level = static_cast<LogLevel>(rest.front() - '0');
            const std::string_view line = take_until(rest, '\n');
            if (level <= LogLevel::last)
                hooks.log(level, line.substr(1));
            else
                hooks.log(LogLevel::error, printable(line));
        }
    }

    asio::posix::stream_descriptor stream;
    const HostHooks& hooks;
    std::string text;
};

} // namespace

void HostLog::report_on_stderr(std::string_view line) {
    std::fprintf(stderr, "sluarun: %s\n", printable(line).c_str());
}

void HostLog::write(LogLevel level, std::string_view line) {
    if (options_.hooks.log && level <= options_.settings.log_level)
        asio::post(thread_.context(),
                   [this, level, text = printable(line)] { options_.hooks.log(level, text); });
}

void HostLog::relay(Descriptor source) {
    const auto relay =
        std::make_shared<Relay>(thread_.context(), std::move(source), options_.hooks);
    asio::post(thread_.context(), [relay] { relay->read(); });
}

} // namespace sluarun
