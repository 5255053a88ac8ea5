#include "protocol/base/utf8.hpp"

#include <boost/locale/utf.hpp>

namespace sluarun {

Character first_character(std::string_view text) {
    namespace utf = boost::locale::utf;
    const auto* position = text.begin();
    const utf::code_point code = utf::utf_traits<char>::decode(position, text.end());
    if (code == utf::illegal)
        return {Character::Form::ill_formed, 0, 1};
    if (code == utf::incomplete)
        return {Character::Form::unfinished, 0, 1};
    return {Character::Form::valid, code, static_cast<std::size_t>(position - text.begin())};
}

} // namespace sluarun
