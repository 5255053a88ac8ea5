#include "protocol/base/text.hpp"
#include "protocol/yaml/yaml.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace sluarun {
namespace {

/// A name that neither YAML 1.2 nor YAML 1.1 takes for a number, a date, a boolean or a null.
bool is_plain_word(std::string_view text) {
    constexpr std::array<std::string_view, 9> reserved{"true", "false", "null", "yes", "no",
                                                       "on",   "off",   "y",    "n"};
    const std::string word = lowered(text);
    return !word.empty() && word.front() >= 'a' &&
           word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-./") == word.npos &&
           !std::ranges::contains(reserved, word);
}

std::string spelling(double number) {
    if (std::isnan(number))
        return ".nan";
    if (std::isinf(number))
        return number < 0 ? "-.inf" : ".inf";
    std::string text = decimal(number);
    if (!text.contains('.'))
        text.insert(std::min(text.find('e'), text.size()), ".0");
    return text;
}

struct YamlEmitter {
    YAML::Emitter& out;

    void operator()(std::monostate) const { out << YAML::SecondaryTag("null") << YAML::Null; }
    void operator()(bool flag) const { out << YAML::SecondaryTag("bool") << flag; }
    void operator()(double number) const { out << YAML::SecondaryTag("float") << spelling(number); }

    void operator()(std::int64_t integer) const {
        out << YAML::SecondaryTag("int") << std::to_string(integer);
    }

    void operator()(const std::string& text) const {
        if (!is_plain_word(text))
            out << YAML::DoubleQuoted;
        out << text;
    }

    void operator()(const List& list) const {
        out << (list.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
        for (const Value& element : list)
            std::visit(*this, element.data());
        out << YAML::EndSeq;
    }

    void operator()(const Dictionary& dictionary) const {
        // YAML allows an ordinary key 1024 characters, and escaping a byte takes up to six.
        constexpr std::size_t longest_ordinary_key = 170;
        out << YAML::BeginMap;
        for (const auto& [key, value] : dictionary) {
            if (key.size() > longest_ordinary_key)
                out << YAML::LongKey;
            (*this)(key);
            std::visit(*this, value.data());
        }
        out << YAML::EndMap;
    }
};

} // namespace

std::string to_yaml(const Value& value) {
    YAML::Emitter out;
    out.SetOutputCharset(YAML::EscapeNonAscii); // Or it writes characters that YAML forbids.
    std::visit(YamlEmitter{out}, value.data());
    return std::string(out.c_str(), out.size()) + '\n';
}

} // namespace sluarun
