#include "site/software_page.hpp"

#include "base/parallel.hpp"
#include "base/version.hpp"
#include "report/markup.hpp"
#include "store/notes.hpp"

namespace kiln::site {
namespace {

constexpr std::string_view kSearchBox = R"(<style>
.find { position: sticky; top: 0; background: #fff; padding: .8rem 0; }
#find { font: inherit; width: 100%; box-sizing: border-box; padding: .5rem .7rem; border: 1px solid #818b98; border-radius: .4rem; }
section { margin-bottom: 1.6rem; } section h2 { margin: 0; } section h2 small { font-weight: normal; color: #59636e; }
.version { display: grid; grid-template-columns: 3fr 2fr; gap: 0 1rem; padding: .3rem 0; border-bottom: 1px solid #d1d9e0; }
.version details { grid-column: 1 / -1; color: #59636e; } .version summary { margin: 0; }
code { user-select: all; overflow-wrap: anywhere; } [hidden] { display: none !important; }
@media (max-width: 40rem) { .version { grid-template-columns: 1fr; } }
</style>
<div class="find"><input id="find" type="search" aria-label="Search" placeholder="Search names, versions, descriptions and packages" autofocus>
<p id="count" class="note" aria-live="polite"></p></div>
)";

constexpr std::string_view kSearchScript = R"(<script>
const box = document.getElementById('find');
const sections = [...document.querySelectorAll('section')].map(node => ({
  node, text: node.firstElementChild.textContent.toLowerCase(),
  rows: [...node.querySelectorAll('.version')].map(row => ({row, text: row.textContent.toLowerCase()}))}));
function search() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  let count = 0;
  for (const {node, text, rows} of sections) {
    const before = count;
    for (const each of rows) {
      each.row.hidden = !words.every(word => text.includes(word) || each.text.includes(word));
      count += !each.row.hidden;
      const parts = each.row.querySelector('details');
      if (parts) parts.open = words.some(word => !text.includes(word) && parts.textContent.toLowerCase().includes(word));
    }
    node.hidden = count == before;
  }
  document.getElementById('count').textContent = count == 1 ? '1 module' : count + ' modules';
}
box.value = new URLSearchParams(location.search).get('q') || '';
box.addEventListener('input', search);
search();
</script>
)";

// In a hierarchy, the compiler and the MPI of its level go first.
std::string load_command(const store::Store& store, const store::Inventory& inventory,
                         const std::string& module) {
  Strings words{"module", "load"};
  const store::ModulePlace place = store.place_of(module);
  const Strings level = split(place.dir.lexically_relative(store.module_path()).string(), "/");
  for (std::size_t i = 1; store.hierarchical && i + 1 < level.size(); i += 2) {
    std::string gate = level[i] + "/" + level[i + 1];
    for (const std::string name : {"intel-compilers/", "iccifort/"}) {
      if (level[i] == "intel" && inventory.contains(name + level[i + 1])) gate = name + level[i + 1];
    }
    words.push_back(i == 1 ? store.name_for_tool(gate) : gate);
  }
  words.push_back(place.name);
  return shell_join(words);
}

std::string test_cell(const store::Store& store, const store::Install& install) {
  const auto record = store::load_record(store.tree(install.module));
  const std::optional<store::LastTest> test = record ? store::last_test_of(store, *record) : std::nullopt;
  if (!test)
    return fmt::format("<span class=\"note\">{}</span>",
                       record && record->tests.empty() ? "It has no tests" : "No test result");
  Strings counts;
  for (const auto& [count, word] :
       {std::pair{test->failed, "failed"}, {test->passed, "passed"}, {test->skipped, "skipped"}}) {
    if (count > 0) counts.push_back(fmt::format("{} {}", count, word));
  }
  return fmt::format("<span class=\"{}\">Tests: {} <span class=\"note\">on {}</span></span>",
                     test->failed > 0 ? "failed" : "success", join(counts, ", "),
                     report::markup_text(test->at.substr(0, 10)));
}

struct PageRow {
  std::string name;
  std::string version;
  std::string heading;
  std::string html;  // empty for one that users do not see
};

PageRow page_row(const store::Store& store, const store::Inventory& inventory, const store::Install& install,
                 const recipes::EasyblockSet& easyblocks) {
  if (!store.has_module_file(install.module) || store.name_to_load(install.module) != install.module)
    return {};
  const Described described = describe_install(store, install, easyblocks);
  const bool has_link =
      described.homepage.starts_with("https://") || described.homepage.starts_with("http://");
  const std::string name = report::markup_text(install.name());
  Strings parts;
  for (const Contained& part : described.parts) {
    const std::string also = part.listed_as.empty() ? "" : " (" + part.listed_as + ")";
    if (!part.carried) parts.push_back(report::markup_text(part.name + " " + part.version + also));
  }
  return {install.name(), fs::path(install.module).filename(),
          fmt::format(
              "<header><h2>{} <small>{}</small></h2><p>{}</p></header>\n",
              has_link ? fmt::format("<a href=\"{}\">{}</a>", report::markup_text(described.homepage), name)
                       : name,
              report::markup_text(described.category), report::markup_text(described.description)),
          fmt::format("<div class=\"version\"><code>{}</code> {} {}</div>\n",
                      report::markup_text(load_command(store, inventory, install.module)),
                      test_cell(store, install),
                      parts.empty() ? ""
                                    : fmt::format("<details><summary>With {}</summary> {}</details>",
                                                  counted(parts.size(), "package"), join(parts, ", ")))};
}

}  // namespace

SoftwarePage software_page(const store::Store& store, const store::Inventory& inventory,
                           const recipes::EasyblockSet& easyblocks, const std::string& title) {
  std::vector<const store::Install*> installs;
  for (const auto& entry : inventory) installs.push_back(&entry.second);
  std::vector<PageRow> rows(installs.size());
  in_parallel(rows.size(),
              [&](std::size_t i) { rows[i] = page_row(store, inventory, *installs[i], easyblocks); });
  std::erase_if(rows, [](const PageRow& row) { return row.html.empty(); });
  std::stable_sort(rows.begin(), rows.end(), [](const PageRow& a, const PageRow& b) {
    return a.name == b.name ? compare_versions(a.version, b.version) > 0
                            : lower(a.name) + " " + a.name < lower(b.name) + " " + b.name;
  });
  std::string body = fmt::format(
      "<h1>{}</h1>\n<p class=\"note\">As of {}. If <code>module avail</code> lacks these, run <code>module "
      "use {}</code>.</p>\n{}",
      report::markup_text(title), timestamp_now().substr(0, 10),
      report::markup_text(shell_quote(store.module_entry())), kSearchBox);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows[i - 1].name != rows[i].name) body += "<section>" + rows[i].heading;
    body += rows[i].html;
    if (i + 1 == rows.size() || rows[i + 1].name != rows[i].name) body += "</section>\n";
  }
  return {report::html_page(title, body.append(kSearchScript)), rows.size()};
}

}  // namespace kiln::site
