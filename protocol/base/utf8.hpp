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

/// `text` must not be empty.
Character first_character(std::string_view text);

} // namespace sluarun
