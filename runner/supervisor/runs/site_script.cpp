#include "runner/supervisor/runs/site_script.hpp"

#include "protocol/switch_script.hpp"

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

SiteScript::SiteScript(Dispatcher& dispatcher, Log& log, Journal& journal,
                       const std::filesystem::path& path,
                       const std::map<std::string, StoredScript>& kept)
    : dispatcher_(dispatcher), log_(log), journal_(journal),
      source_(dispatcher, log, path, ScriptKind::switch_script),
      with_teardown_(recalled(kept, teardown_role)) {
    if (ScriptPointer good = recalled(kept, good_role); good && good->source.path == path)
        source_.recall(std::move(good));
    source_.on_accepted = [this](const ScriptPointer& script) { accepted(script); };
}

void SiteScript::keep_in(std::filesystem::path file) {
    kept_file_ = std::move(file);
    if (auto text = ScriptFile(kept_file_).read_if_changed(true))
        source_.fall_back_on(kept_text_ = std::move(**text));
}

void SiteScript::accepted(const ScriptPointer& script) {
    dispatcher_.fork_server().preload(script);
    const StoredScript stored{script->source.path, script->source.text, script->facts};
    journal_.keep(good_role, stored);
    if (script->facts.defines(switch_function::job_complete)) {
        with_teardown_ = script;
        journal_.keep(teardown_role, stored);
    }
    if (!kept_file_.empty() && std::exchange(kept_text_, stored.text) != stored.text)
        if (const auto kept = replace_file(kept_file_, stored.text); !kept)
            log_.note(LogLevel::error, kept.error().message);
    if (on_change)
        on_change(script->facts);
}

ScriptFacts SiteScript::facts() const {
    return source_.good() ? source_.good()->facts : ScriptFacts{};
}

bool SiteScript::blocks_completion() const {
    return source_.good() && source_.good()->facts.affirms(switch_function::block_job_complete);
}

void SiteScript::describe_to(const RequesterPointer& requester) {
    source_.refresh([this, requester] {
        if (source_.good())
            requester->answer(reply::ServingScript{facts()});
        else
            requester->answer(reply::Refused{"the script is not usable: " + source_.problem()});
    });
}

CallId SiteScript::submit_teardown(Order order, bool script_had_teardown) {
    return source_.submit(std::move(order), [this, script_had_teardown](ScriptPointer script) {
        const bool has_one = script && script->facts.defines(switch_function::job_complete);
        return !has_one && script_had_teardown && with_teardown_ ? with_teardown_
                                                                 : std::move(script);
    });
}

} // namespace sluarun
