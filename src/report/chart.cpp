#include "report/chart.hpp"

#include <cmath>

#include "report/markup.hpp"

namespace kiln::report {
namespace {

constexpr double kChartWidth = 960;
constexpr double kPlotLeft = 70;
constexpr double kPlotRight = 940;
constexpr double kPlotTop = 24;
constexpr double kPlotBottom = 270;
constexpr double kLaneHeight = 22;

struct Scale {
  double seconds;
  double bytes;
  double x(double time) const { return kPlotLeft + (kPlotRight - kPlotLeft) * std::min(time / seconds, 1.0); }
  double y(Bytes size) const {
    return kPlotBottom - (kPlotBottom - kPlotTop) * std::min(static_cast<double>(size) / bytes, 1.0);
  }
};

std::string svg_label(double x, double y, const char* anchor, const std::string& text,
                      const char* colour = "#59636e") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" fill=\"{}\">{}</text>\n", x, y,
                     anchor, colour, markup_text(text));
}

std::string svg_line(double x1, double y1, double x2, double y2, const char* style) {
  return fmt::format("<line x1=\"{:.1f}\" y1=\"{:.1f}\" x2=\"{:.1f}\" y2=\"{:.1f}\" {}/>\n", x1, y1, x2, y2,
                     style);
}

std::string chart_axes(const Scale& scale) {
  std::string svg;
  const auto step = static_cast<Bytes>(std::exp2(std::ceil(std::log2(scale.bytes / 6))));
  for (Bytes size = 0; static_cast<double>(size) <= scale.bytes; size += step) {
    svg += svg_line(kPlotLeft, scale.y(size), kPlotRight, scale.y(size), R"(stroke="#e6eaef")") +
           svg_label(kPlotLeft - 6, scale.y(size) + 4, "end", size == 0 ? "0" : format_size(size));
  }
  double tick = 0.01;
  for (const double longer :
       {0.05, 0.1, 0.5, 1., 2., 5., 10., 30., 60., 120., 300., 600., 1800., 3600., 7200., 21600., 86400.}) {
    if (scale.seconds / tick > 10) tick = longer;
  }
  const double unit = tick >= 3600 ? 3600 : tick >= 60 ? 60 : 1;
  for (int i = 0; i * tick <= scale.seconds; ++i) {
    svg += svg_label(scale.x(i * tick), kPlotBottom + 16, "middle",
                     fmt::format("{:g} {}", i * tick / unit,
                                 unit == 1    ? "s"
                                 : unit == 60 ? "min"
                                              : "h"));
  }
  return svg;
}

// Steps that overlap in time go in lanes of their own. Returns the bottom of the last lane.
double chart_steps(const BuildRecord& record, const Scale& scale, std::string& svg) {
  std::multimap<double, std::pair<const ModuleResult*, const StepRecord*>> by_start;
  for (const auto& result : record.results) {
    for (const auto& step : result.steps) {
      if (step.seconds > scale.seconds / 500 || step.status == RunStatus::failed)
        by_start.insert({step.started, {&result, &step}});
    }
  }
  std::vector<double> lane_ends;
  for (const auto& [start, entry] : by_start) {
    const auto [result, step] = entry;
    const auto lane =
        std::find_if(lane_ends.begin(), lane_ends.end(), [at = start](double end) { return end <= at; }) -
        lane_ends.begin();
    if (lane == std::ssize(lane_ends)) lane_ends.emplace_back();
    lane_ends[lane] = start + step->seconds;
    const double left = scale.x(start);
    const double width = std::max(scale.x(lane_ends[lane]) - left, 2.0);
    const double top = kPlotBottom + 26 + static_cast<double>(lane) * kLaneHeight;
    const std::string full = result->module + ": " + step->name.text();
    svg += fmt::format(
        R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="19" fill="{}" stroke="#fff"><title>{}, {}, peak {}</title></rect>)",
        left, top, width, step->status == RunStatus::failed ? "#ffcecb" : "#dde3ea", markup_text(full),
        format_duration(step->seconds), format_size(step->peak_memory));
    const auto fits = [&](const std::string& text) {
      return static_cast<double>(text.size()) * 7 + 8 < width;
    };
    if (fits(step->name.text()))
      svg += svg_label(left + 4, top + 14, "start", fits(full) ? full : step->name.text(), "#1f2328");
  }
  if (!lane_ends.empty()) svg += svg_label(kPlotLeft - 6, kPlotBottom + 40, "end", "steps");
  return kPlotBottom + 30 + static_cast<double>(lane_ends.size()) * kLaneHeight;
}

}  // namespace

std::string render_memory_chart(const BuildRecord& record) {
  const Bytes budget = record.budget.bytes;
  const Bytes peak = std::max(record.peak_memory, kMiB);
  // A budget far above the peak would flatten the curve.
  const bool budget_shown = budget / 4 <= peak;
  const Scale scale{std::max(record.seconds, 0.01),
                    1.1 * static_cast<double>(budget_shown ? std::max(budget, peak) : peak)};
  std::string svg = chart_axes(scale);

  std::string points;
  double last_x = kPlotLeft;
  for (const auto& [time, size] : record.memory.timeline)
    points += fmt::format("{:.1f},{:.1f} ", last_x = scale.x(time), scale.y(size));
  svg += fmt::format(
      "<polygon points=\"{0},{1} {2}{3:.1f},{1}\" fill=\"#b6d7f7\" fill-opacity=\".7\"/>\n"
      "<polyline points=\"{2}\" fill=\"none\" stroke=\"#0969da\" stroke-width=\"1.2\"/>\n",
      kPlotLeft, kPlotBottom, points, last_x);
  if (budget_shown)
    svg += svg_line(kPlotLeft, scale.y(budget), kPlotRight, scale.y(budget),
                    R"(stroke="#cf222e" stroke-dasharray="6 4")");
  svg += svg_label(kPlotRight, budget_shown ? scale.y(budget) - 6 : kPlotTop - 8, "end",
                   record.budget.describe() + (budget_shown ? "" : " is above this scale"), "#cf222e");
  for (const auto& rerun : record.memory.reruns) {
    svg += fmt::format(
        "<path d=\"M{:.1f} {}l-5 -9h10z\" fill=\"#bc4c00\"><title>{} was {} at {}, and ran "
        "again</title></path>\n",
        scale.x(rerun.time), kPlotBottom, markup_text(rerun.file),
        rerun.reason == governor::RerunReason::killed ? "killed" : "stopped", format_size(rerun.size));
  }
  if (!record.memory.reruns.empty())
    svg += svg_label(kPlotLeft, kPlotTop - 8, "start", "\u25bc a job was stopped, and ran again later",
                     "#bc4c00");
  const double height = chart_steps(record, scale, svg);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1}\" font-family=\"sans-serif\" "
      "font-size=\"12\" role=\"img\" "
      "aria-label=\"Memory over time\">\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{2}</svg>\n",
      kChartWidth, height, svg);
}

}  // namespace kiln::report
