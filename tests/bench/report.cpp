#include "tests/bench/report.hpp"

#include "protocol/base/json.hpp"
#include "protocol/base/text.hpp"

namespace sluarun::bench {

std::string as_table(const Report& report) {
    std::string table;
    for (const Figure& figure : report) {
        const int decimals = figure.value < 10 ? 2 : figure.value < 100 ? 1 : 0;
        table += formatted("{:<28}{:>9}  {}\n", figure.key,
                           figure.value ? formatted("{:.{}f}", *figure.value, decimals) : "-",
                           figure.remark);
    }
    return table;
}

std::string as_json(const Report& report) {
    Dictionary figures;
    for (const Figure& figure : report)
        figures.emplace_back(figure.key, figure.value ? Value(*figure.value) : Value());
    return to_json(std::move(figures)) + "\n";
}

} // namespace sluarun::bench
