#include "runner/supervisor/switch/runs/site_script.hpp"

#include "protocol/kinds/switch/contract.hpp"

namespace sluarun {
namespace {

const char* const good_role = "last_good";
const char* const teardown_role = "last_with_teardown";

ScriptPointer recalled(const std::map<std::string, StoredScript>& kept, const std::string& role) {
    const auto found = kept.find(role);
    if (found == kept.end())
        return nullptr;
    const StoredScript& script = found->second;
    return ScriptSource::make_version({script.path, script.text}, script.facts);
}

} // namespace

SiteScript::SiteScript(Loop& loop, const Settings& settings, Dispatcher& dispatcher, Log& log,
                       Journal& journal, const std::map<std::string, StoredScript>& kept)
    : log_(log), journal_(journal),
      source_(loop, settings, dispatcher, log, settings.script, ScriptKind::switch_script),
      with_teardown_(recalled(kept, teardown_role)), keeper_(loop) {
    if (ScriptPointer good = recalled(kept, good_role);
        good && good->source.path == settings.script)
        source_.recall(std::move(good));
    source_.on_accepted = [this](const ScriptPointer& script) { accepted(script); };
}

void SiteScript::keep_in(std::filesystem::path file) {
    kept_file_ = std::move(file);
    if (auto text = ScriptFile(kept_file_).read_if_changed(true))
        source_.fall_back_on(kept_text_ = std::move(**text));
}

void SiteScript::accepted(const ScriptPointer& script) {
    const StoredScript stored{script->source.path, script->source.text, script->facts};
    journal_.keep(good_role, stored);
    if (script->facts.defines(switch_function::job_complete)) {
        with_teardown_ = script;
        journal_.keep(teardown_role, stored);
    }
    if (!kept_file_.empty() && std::exchange(kept_text_, stored.text) != stored.text)
        keeper_.run([this, file = kept_file_, text = stored.text] {
            return [this, kept = replace_file(file, text)] {
                if (!kept)
                    log_.note(LogLevel::error, kept.error().message);
            };
        });
    on_change(script);
}

const ScriptFacts& SiteScript::facts() const {
    static const ScriptFacts none;
    return source_.good() ? source_.good()->facts : none;
}

void SiteScript::describe_to(const RequesterPointer& requester) {
    source_.refresh([this, requester] {
        if (source_.good())
            requester->answer(reply::ServingScript{facts()});
        else
            requester->answer(reply::Refused{"the script is not usable: " + source_.problem()});
    });
}

Result<ScriptPointer> SiteScript::for_teardown(bool script_had_teardown) const {
    auto script = source_.serving();
    const bool has_one = script && (*script)->facts.defines(switch_function::job_complete);
    return !has_one && script_had_teardown && with_teardown_ ? with_teardown_ : std::move(script);
}

} // namespace sluarun
