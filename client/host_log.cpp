#include "client/host_log.hpp"

#include "protocol/text.hpp"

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

    void pass_on() {
        std::string_view rest = text;
        for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;
             rest.remove_prefix(end + 1)) {
            const auto level = static_cast<LogLevel>(rest.front() - '0');
            if (hooks.log && level <= LogLevel::last)
                hooks.log(level, rest.substr(1, end - 1));
            else if (hooks.log)
                hooks.log(LogLevel::error, printable(rest.substr(0, end)));
        }
        text.erase(0, text.size() - rest.size());
        read();
    }

    asio::posix::stream_descriptor stream;
    const HostHooks& hooks;
    std::string text;
};

} // namespace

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
