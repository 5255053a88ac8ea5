#include "protocol/base/text.hpp"
#include "protocol/yaml/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <set>
#include <sstream>

namespace sluarun {
namespace {

using YAML::anchor_t;
using YAML::Mark;
constexpr std::string_view no_break_space = "\u00a0";
constexpr const char* no_break_space_fault =
    "it has a no-break space (U+00A0), as text from a web page may; type a plain space";

struct Parsed {
    Value value;
    std::optional<std::string> spelling; // Of a scalar, in case it is a key.
    std::size_t bytes = document_entry_bytes;
    std::size_t height = 0;
    YamlLines lines;
};

struct YamlContainer {
    anchor_t anchor;
    bool is_mapping;
    std::vector<std::string> keys;
    List elements;
    Parsed node;
    std::set<std::string> seen_keys;
};

/// Builds a Value from the parser's events. Throwing is the only way to stop the parser.
class YamlBuilder final : public YAML::EventHandler {
public:
    YamlBuilder(std::string_view text, const YamlOptions& options)
        : text_(text), options_(options) {}

    Parsed result;

    void OnDocumentStart(const Mark& mark) override {
        mark_ = mark;
        if (std::exchange(started_, true))
            refuse("there is more after the end of the document");
    }
    void OnDocumentEnd() override {}

    void OnNull(const Mark& mark, anchor_t anchor) override {
        if (!options_.types_only_by_tag)
            return add_scalar(mark, anchor, {}, "null");
        // The parser does not pass the spelling on. If there is none, its mark is on the next word.
        const std::string_view rest = text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
        std::string word(rest.substr(0, std::min<std::size_t>(rest.find_first_of(" \t\n,]}"), 5)));
        if (word != "~" && lowered(word) != "null")
            word.clear();
        add_scalar(mark, anchor, word, word.empty() ? "null" : word);
    }

    void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor,
                  const std::string& text) override {
        const bool is_plain = tag == "?";
        if (mark_ = mark; options_.refuses_slips && is_plain && text.contains(no_break_space))
            refuse(no_break_space_fault);
        if (tag == "tag:yaml.org,2002:null")
            return add_scalar(mark, anchor, {}, text);
        const bool is_text = options_.keeps_spelling || (is_plain && options_.types_only_by_tag) ||
                             tag == "!" || tag == "tag:yaml.org,2002:str";
        add_scalar(mark, anchor, is_text ? Value(text) : resolve_plain_scalar(text), text);
    }

    void OnAlias(const Mark& mark, anchor_t anchor) override {
        mark_ = mark;
        const auto found = anchored_.find(anchor);
        if (found == anchored_.end())
            refuse("an alias is inside its own anchor");
        check_depth(found->second.height);
        charge(found->second.bytes);
        add(found->second, YAML::NullAnchor);
    }

    void OnSequenceStart(const Mark& mark, const std::string&, anchor_t anchor,
                         YAML::EmitterStyle::value) override {
        open(mark, anchor, false);
    }
    void OnMapStart(const Mark& mark, const std::string&, anchor_t anchor,
                    YAML::EmitterStyle::value) override {
        open(mark, anchor, true);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    void add_scalar(const Mark& mark, anchor_t anchor, Value value, const std::string& text) {
        mark_ = mark;
        charge(document_entry_bytes + text.size());
        add({std::move(value), text, document_entry_bytes + text.size(), 0, {mark.line + 1}},
            anchor);
    }

    void open(const Mark& mark, anchor_t anchor, bool is_mapping) {
        mark_ = mark;
        check_depth(1);
        charge(document_entry_bytes);
        open_.push_back({.anchor = anchor,
                         .is_mapping = is_mapping,
                         .node = {.height = 1, .lines = {mark.line + 1}}});
    }

    void close() {
        YamlContainer closed = std::move(open_.back());
        open_.pop_back();
        Dictionary dictionary;
        for (std::size_t index = 0; index < closed.keys.size(); ++index)
            dictionary.emplace_back(std::move(closed.keys[index]),
                                    std::move(closed.elements.at(index)));
        closed.node.value =
            closed.is_mapping ? Value(std::move(dictionary)) : Value(std::move(closed.elements));
        add(std::move(closed.node), closed.anchor);
    }

    void add(Parsed node, anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            charge(node.bytes);
            anchored_[anchor] = node;
        }
        if (open_.empty()) {
            result = std::move(node);
            return;
        }
        YamlContainer& parent = open_.back();
        parent.node.bytes += node.bytes;
        parent.node.height = std::max(parent.node.height, node.height + 1);
        if (!parent.is_mapping || parent.keys.size() > parent.elements.size()) {
            parent.elements.push_back(std::move(node.value));
            if (options_.lines)
                parent.node.lines.children.push_back(std::move(node.lines));
        } else if (!node.spelling) {
            refuse("a key is not a scalar");
        } else if (options_.refuses_slips && !parent.seen_keys.insert(*node.spelling).second) {
            refuse(formatted("the key {} is repeated", in_quotes(*node.spelling)));
        } else {
            parent.keys.push_back(std::move(*node.spelling));
        }
    }

    void check_depth(std::size_t height) const {
        if (open_.size() + height > max_value_depth)
            refuse(formatted("nested deeper than {} levels", max_value_depth));
    }

    void charge(std::size_t bytes) {
        bytes_ += bytes;
        if (bytes_ > options_.max_bytes)
            refuse(formatted("it expands to more than the limit of {} MiB",
                             options_.max_bytes / mebibyte));
    }

    [[noreturn]] void refuse(const std::string& problem) const {
        throw YAML::ParserException(mark_, problem);
    }

    std::string_view text_;
    const YamlOptions& options_;
    std::vector<YamlContainer> open_;
    std::map<anchor_t, Parsed> anchored_;
    std::size_t bytes_ = 0;
    bool started_ = false;
    Mark mark_;
};

/// yaml-cpp knows no lone CR, and overlooks a quote that is never closed if the text ends at the
/// start of a line.
std::string prepared(std::string_view given) {
    std::string text;
    for (std::string_view rest = without_byte_order_mark(given); !rest.empty();) {
        const std::size_t left = rest.size();
        const std::string_view line = take_file_line(rest);
        text.append(line).append(line.size() < left ? "\n" : "");
    }
    const std::size_t end = text.find_last_not_of(" \t") + 1;
    return end > 0 && text[end - 1] == '\n' ? text.substr(0, end) + "..." : text;
}

/// The parser notices these only a line or two later, and in words that do not help.
std::optional<Error> unseen_fault_near(std::string_view text, int reported_line) {
    std::optional<Error> fault;
    for (int number = 1; number <= reported_line + 1 && !text.empty(); ++number) {
        const std::string_view line = take_until(text, '\n');
        if (number < reported_line - 2 || fault)
            continue;
        if (line.substr(0, line.find_first_not_of(" \t-")).contains('\t') && !trimmed(line).empty())
            fault = {formatted("line {}: it is indented with a tab, and YAML allows only spaces",
                               number)};
        else if (line.contains(no_break_space))
            fault = {formatted("line {}: {}", number, no_break_space_fault)};
    }
    return fault;
}

} // namespace

Result<Value> parse_yaml(std::string_view given, const YamlOptions& options) {
    const std::string text = prepared(given);
    try {
        std::istringstream stream(text);
        YAML::Parser parser(stream);
        YamlBuilder builder(text, options);
        while (parser.HandleNextDocument(builder)) {
        }
        if (options.lines)
            *options.lines = std::move(builder.result.lines);
        return std::move(builder.result.value);
    } catch (const YAML::Exception& error) {
        return unseen_fault_near(text, error.mark.line + 1)
            .value_or(Error{formatted("line {}: {}", error.mark.line + 1, printable(error.msg))});
    }
}

} // namespace sluarun
