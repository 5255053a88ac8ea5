#include "protocol/base/base64.hpp"

#include "protocol/base/text.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace sluarun {

namespace base64 = boost::beast::detail::base64;

std::string encode_base64(std::string_view bytes) {
    std::string text(base64::encoded_size(bytes.size()), '\0');
    base64::encode(text.data(), bytes.data(), bytes.size());
    return text;
}

Result<std::string> decode_base64(std::string_view text) {
    if (text.empty())
        return Error{"invalid base64: it is empty"};
    std::string bytes(base64::decoded_size(text.size() + 3), '\0');
    const auto [written, consumed] = base64::decode(bytes.data(), text.data(), text.size());
    const std::string_view padding = text.substr(consumed);
    if (!padding.empty() && padding != "=" && padding != "==")
        return Error{formatted("invalid base64: unexpected {} at position {}",
                               in_quotes(padding.substr(0, 1)), consumed + 1)};
    if (text.size() % 4 != 0)
        return Error{formatted("invalid base64: length {} is not a multiple of 4", text.size())};
    bytes.resize(written);
    return bytes;
}

} // namespace sluarun
