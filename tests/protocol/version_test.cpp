// Two programs that agree on protocol_version must agree on the layout of every message.
#include "protocol/messages/messages.hpp"
#include "protocol/wire/codec.hpp"

#include <boost/crc.hpp>
#include <gtest/gtest.h>

namespace sluarun::test {
namespace {

template <typename T>
std::string layout_of();

template <template <typename...> typename Template, typename... Types>
std::string layouts_in(const Template<Types...>* /*tag*/) {
    return (std::string() + ... + (layout_of<Types>() + ','));
}

/// Follows the cases of wire::Writer.
template <typename T>
std::string layout_of() {
    using wire::is_a;
    constexpr const T* tag = nullptr;
    if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Duration>) {
        return std::is_same_v<T, Duration> ? "duration" : "text";
    } else if constexpr (std::is_same_v<T, Value>) {
        return "value" + std::to_string(std::variant_size_v<Value::Data>);
    } else if constexpr (std::is_same_v<T, JobRecord>) {
        std::string fields; // A record names them by their place.
        for (const JobField& field : job_fields)
            fields.append(field.name).append(std::to_string(static_cast<int>(field.type)));
        return fields;
    } else if constexpr (requires { T::last; } && std::is_enum_v<T>) {
        return "enum" + std::to_string(static_cast<int>(T::last));
    } else if constexpr (std::is_scalar_v<T>) {
        return (std::is_same_v<T, bool> ? "flag" : "number") + std::to_string(sizeof(T));
    } else if constexpr (is_a<T, std::optional> || is_a<T, std::vector>) {
        return layout_of<typename T::value_type>() + (is_a<T, std::vector> ? "*" : "?");
    } else if constexpr (is_a<T, std::variant>) {
        return '<' + layouts_in(tag) + '>';
    } else if constexpr (is_a<T, std::pair>) {
        return '{' + layouts_in(tag) + '}';
    } else if constexpr (std::is_empty_v<T>) {
        return "{}";
    } else {
        const decltype(boost::pfr::structure_to_tuple(*tag))* members = nullptr;
        return '{' + layouts_in(members) + '}';
    }
}

TEST(ProtocolVersion, RisesWhenTheLayoutOfAMessageChanges) {
    const std::map<std::uint32_t, std::uint32_t> checksums{
        {4, 2475564526}, {5, 2077572106}, {6, 97018710}};
    const std::string layout = layout_of<Request>() + layout_of<Reply>();
    boost::crc_32_type checksum;
    checksum.process_bytes(layout.data(), layout.size());
    ASSERT_TRUE(checksums.contains(protocol_version))
        << "add the row {" << protocol_version << ", " << checksum.checksum() << '}';
    EXPECT_EQ(checksum.checksum(), checksums.at(protocol_version))
        << "a message has changed: raise protocol_version, and add a row";
}

} // namespace
} // namespace sluarun::test
