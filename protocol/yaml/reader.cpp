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
    explicit YamlBuilder(const YamlOptions& options) : options_(options) {}

    Parsed result;

    void OnDocumentStart(const Mark& mark) override {
        mark_ = mark;
        if (std::exchange(started_, true))
            refuse("there is more after the end of the document");
    }
    void OnDocumentEnd() override {}

    void OnNull(const Mark& mark, anchor_t anchor) override {
        add_scalar(mark, anchor, {}, "null");
    }

    void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor,
                  const std::string& text) override {
        const bool is_text =
            options_.keeps_spelling || tag == "!" || tag == "tag:yaml.org,2002:str";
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
        } else if (options_.refuses_repeated_keys &&
                   !parent.seen_keys.insert(*node.spelling).second) {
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

    const YamlOptions& options_;
    std::vector<YamlContainer> open_;
    std::map<anchor_t, Parsed> anchored_;
    std::size_t bytes_ = 0;
    bool started_ = false;
    Mark mark_;
};

/// yaml-cpp overlooks a quote that is never closed if the text ends at the start of a line.
std::string with_end_marker(std::string_view text) {
    const std::string_view lines = text.substr(0, text.find_last_not_of(" \t") + 1);
    return lines.ends_with('\n') ? std::string(lines) + "..." : std::string(text);
}

} // namespace

Result<Value> parse_yaml(std::string_view text, const YamlOptions& options) {
    try {
        std::istringstream stream(with_end_marker(text));
        YAML::Parser parser(stream);
        YamlBuilder builder(options);
        while (parser.HandleNextDocument(builder)) {
        }
        if (options.lines)
            *options.lines = std::move(builder.result.lines);
        return std::move(builder.result.value);
    } catch (const YAML::Exception& error) {
        return Error{formatted("line {}: {}", error.mark.line + 1, printable(error.msg))};
    }
}

} // namespace sluarun
