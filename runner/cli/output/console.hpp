// Text for a person. All of it passes through `printable`, so callers may hand over foreign text.
#pragma once

#include "protocol/base/result.hpp"

#include <vector>

namespace sluarun::cli {

enum class Tone { plain, heading, faint, good, notice, bad };

class Console {
public:
    using Row = std::vector<std::string>;

    /// A muted console prints nothing, which leaves standard output to the JSON.
    explicit Console(bool muted);

    /// One line, however long.
    void line(std::string_view text, Tone tone = Tone::plain) const;

    /// Folded at spaces to fit 80 columns.
    void prose(std::string_view text, Tone tone = Tone::plain) const;

    /// Prose behind an indented label. Each line of `text` starts a new line.
    void item(std::string_view label, std::string_view text, Tone tone = Tone::plain) const;

    /// What a script wrote, unfolded, with the label on every line.
    void quote(std::string_view label, std::string_view text, Tone tone) const;

    /// Aligned columns. The first row is the heading.
    void table(const std::vector<Row>& rows) const;

private:
    std::string painted(std::string_view text, Tone tone) const;
    void write(std::string_view text) const;

    bool muted_;
    bool coloured_;
};

/// Straight to standard output.
void write_output(std::string_view text);

/// Fails if output was lost for any reason but a reader that has seen enough.
Result<> output_written();

/// One line on standard error.
void complain(std::string_view text);

} // namespace sluarun::cli
