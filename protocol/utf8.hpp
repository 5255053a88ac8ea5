// Steps through text that may not be UTF-8.
#pragma once

#include <cstddef>
#include <string_view>

namespace sluarun {

struct Character {
    enum class Form { valid, ill_formed, unfinished };

    Form form;
    char32_t code;      // Meaningful if valid.
    std::size_t length; // In bytes; at least 1.
};

Character first_wide_character(std::string_view text);

/// `text` must not be empty.
inline Character first_character(std::string_view text) {
    const auto byte = static_cast<unsigned char>(text.front());
    return byte < 0x80 ? Character{Character::Form::valid, byte, 1} : first_wide_character(text);
}

} // namespace sluarun
