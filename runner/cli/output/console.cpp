#include "runner/cli/output/console.hpp"

#include "protocol/base/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

namespace sluarun::cli {
namespace {

constexpr std::size_t columns = 80;
constexpr std::size_t label_columns = 11;

std::atomic<int> output_error = 0;

bool wants_colour() {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value ? value : "");
    };
    return ::isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() &&
           variable("TERM") != "dumb";
}

/// A word longer than `width` stays whole, so that a path can still be copied.
std::vector<std::string> folded(std::string_view line, std::size_t width) {
    std::string shown = printable(line);
    std::ranges::replace(shown, '\t', ' ');
    std::vector<std::string> lines;
    std::string_view rest = shown;
    while (rest.size() > width) {
        std::size_t space = rest.rfind(' ', width);
        if (space == std::string_view::npos || trimmed(rest.substr(0, space)).empty())
            space = rest.find(' ', width);
        if (space == std::string_view::npos)
            break;
        lines.emplace_back(rest.substr(0, space));
        rest.remove_prefix(space + 1);
    }
    lines.emplace_back(rest);
    return lines;
}

std::string as_label(std::string_view label) {
    return formatted("  {:<{}} ", label, label_columns - 3);
}

} // namespace

Console::Console(bool muted) : muted_(muted), coloured_(wants_colour()) {}

void Console::line(std::string_view text, Tone tone) const {
    write(painted(printable(text), tone) + '\n');
}

void Console::prose(std::string_view text, Tone tone) const {
    for (const std::string& piece : folded(text, columns))
        write(painted(piece, tone) + '\n');
}

void Console::item(std::string_view label, std::string_view text, Tone tone) const {
    std::string margin = painted(as_label(label), tone);
    do {
        for (const std::string& piece : folded(take_until(text, '\n'), columns - label_columns))
            write(std::exchange(margin, as_label("")) + piece + '\n');
    } while (!text.empty());
}

void Console::quote(std::string_view label, std::string_view text, Tone tone) const {
    const std::string margin = painted(formatted("  {:<{}}| ", label, label_columns - 4), tone);
    do
        write(margin + printable(take_until(text, '\n')) + '\n');
    while (!text.empty());
}

void Console::table(const std::vector<Row>& rows) const {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].size());
    }
    for (const Row& row : rows) {
        std::string text;
        for (std::size_t column = 0; column < row.size(); ++column)
            text += formatted("{:<{}}  ", row[column], widths[column]);
        line(trimmed(text), &row == &rows.front() ? Tone::heading : Tone::plain);
    }
}

std::string Console::painted(std::string_view text, Tone tone) const {
    constexpr std::array codes{0, 1, 2, 32, 33, 31};
    if (!coloured_ || tone == Tone::plain)
        return std::string(text);
    return formatted("\033[{}m{}\033[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

void Console::write(std::string_view text) const {
    if (!muted_)
        write_output(text);
}

void write_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
        return;
    const int error = errno;
    // The kernel's SIGPIPE went to this thread, and the client's threads block every signal.
    if (output_error.exchange(error) != error && error == EPIPE)
        ::kill(::getpid(), SIGPIPE);
}

Result<> output_written() {
    if (output_error == 0 || output_error == EPIPE)
        return {};
    return Error{"cannot write to standard output: " + error_text(output_error)};
}

void complain(std::string_view text) {
    std::fputs(formatted("sluarun: {}\n", printable(text)).c_str(), stderr);
}

} // namespace sluarun::cli
