#include "build/step/perform.hpp"

#include "build/step/shebang.hpp"

namespace kiln::build {
namespace {

// A link stays one where it leads nowhere, or to a folder that is being copied. `above` has those folders.
Result<> copy_without_links(const fs::path& from, const fs::path& to, std::vector<fs::path> above) {
  std::error_code nowhere;
  const fs::path source = fs::canonical(from, nowhere);
  if (nowhere || has(above, source)) return copy_tree(from, to);
  if (!is_dir(source)) return copy_tree(source, to);
  if (const std::string fault = unreadable_folder(source); !fault.empty())
    return fail("cannot read {}", fault);
  KILN_TRY(make_dirs(to));
  above.push_back(source);
  for (const auto& entry : list_dir(source))
    KILN_TRY(copy_without_links(entry, to / entry.filename(), above));
  return {};
}

class Performer {
 public:
  Performer(StepRunner& runner, const Destination& install) : runner_(runner), install_(install) {}

  Result<> operator()(const recipes::action::Run& run) const {
    const ShellCommand command{
        .script = run.script, .dir = run.dir, .environment = run.environment, .stdout_file = run.stdout_file};
    const governor::Watched watched = KILN_TRY(runner_.run(command));
    if (!run.stdout_file.empty()) runner_.log(read_tail(run.stdout_file, kMiB));
    if (watched.outcome.ok()) return {};
    if (run.fault.summary.empty() || watched.incident)
      return runner_.command_failed(command, watched, run.fault.cause);
    return runner_.failed(run.fault);
  }

  Result<> operator()(const recipes::action::Copy& copy) const {
    runner_.log("copying " + copy.from.string());
    const fs::path target = KILN_TRY(to_write(copy.to));
    KILN_TRY(check_no_link_leads_out(real(copy.from), target));
    KILN_TRY(make_dirs(target.parent_path()));
    return copy.keeps_links ? copy_tree(real(copy.from), target)
                            : copy_without_links(real(copy.from), target, {});
  }

  Result<> operator()(const recipes::action::CopyContents& copy) const {
    runner_.log("copying " + copy.from.string());
    if (!is_dir(copy.from)) return fail("there is no folder {}", copy.from.string());
    if (const std::string fault = unreadable_folder(copy.from); !fault.empty())
      return fail("cannot read {}", fault);
    const fs::path target = KILN_TRY(to_write(copy.to));
    KILN_TRY(make_dirs(target));
    if (fs::equivalent(copy.from, target)) return {};  // it was built there
    KILN_TRY(check_no_link_leads_out(copy.from, target));
    for (const auto& entry : recipes::unpacked_entries(copy.from))
      KILN_TRY(copy.keeps_links
                   ? copy_tree(entry, target / entry.filename())
                   : copy_without_links(entry, target / entry.filename(), {fs::canonical(copy.from)}));
    return {};
  }

  Result<> operator()(const recipes::action::MakeFolder& make) const {
    return make_dirs(KILN_TRY(to_write(make.dir)));
  }
  Result<> operator()(const recipes::action::Remove& remove) const {
    return remove_tree(KILN_TRY(to_write(remove.path)));
  }

  Result<> operator()(const recipes::action::Link& link) const {
    std::error_code error;
    KILN_TRY(to_write(link.path.parent_path()));
    fs::create_symlink(link.target, real(link.path), error);
    if (error && error != std::errc::file_exists && error != std::errc::permission_denied)
      return fail("cannot link {}: {}", link.path.string(), error.message());
    return {};
  }

  Result<> operator()(const recipes::action::WriteScript& write) const {
    return write_file(KILN_TRY(to_write(write.file)), write.text, Executable::yes);
  }
  Result<> operator()(const recipes::action::FixShebangs& fix) const {
    return fix_shebangs(install_.tree, fix.wildcards, fix.language);
  }

  // Archives and installers often keep files to their owner.
  Result<> operator()(const recipes::action::OpenToReaders& /*open*/) const {
    std::vector<fs::path> paths = list_tree(install_.tree);
    if (!runner_.surroundings().only_group) paths.push_back(install_.tree);
    for (const auto& path : paths) {
      std::error_code ignored;
      const fs::file_status status = fs::symlink_status(path, ignored);
      const fs::perms wanted = status.permissions() | fs::perms(fs::is_directory(status) ? 0555 : 0444);
      if (wanted != status.permissions()) fs::permissions(path, wanted, ignored);
    }
    return {};
  }

  Result<> operator()(const recipes::action::Provide& provide) const {
    install_.adopted = provide.adopted;
    return {};
  }

  Result<> operator()(const recipes::action::Tell& tell) const {
    runner_.note(tell.text);
    return {};
  }

  Result<> operator()(const recipes::action::Warn& warn) const {
    runner_.warn({warn.name, probes::Status::warning, warn.expected, warn.found, warn.advice});
    return {};
  }

  Result<> operator()(const recipes::action::Stop& stop) const { return runner_.failed(stop.fault); }

  Result<> operator()(const recipes::action::Later& later) const {
    return perform(KILN_TRY(later.compute({runner_.log_file(), install_.tree})), runner_, install_);
  }

 private:
  fs::path real(const fs::path& path) const {
    return is_within(path, install_.dir)
               ? absolute_path(install_.tree / path.lexically_normal().lexically_relative(install_.dir))
               : path;
  }

  // kiln itself runs outside the sandbox, so it must keep to the same folders.
  Result<fs::path> to_write(const fs::path& path) const {
    fs::path target = real(path);
    if (!runner_.session().options.wants_sandbox()) return target;
    std::vector<fs::path> allowed = runner_.surroundings().writable;
    allowed.push_back(install_.tree);
    const auto holds_it = [&](const fs::path& dir) {
      return is_within(fs::weakly_canonical(target), fs::weakly_canonical(dir));
    };
    if (std::any_of(allowed.begin(), allowed.end(), holds_it)) return target;
    return runner_.failed({Cause::permission, path.string() + " is outside the sandbox"});
  }

  // A copy goes through the links that are at its target already.
  Result<> check_no_link_leads_out(const fs::path& from, const fs::path& target) const {
    for (const auto& path : list_tree(target)) {
      std::error_code none;
      const fs::file_status source = fs::symlink_status(from / path.lexically_relative(target), none);
      if (fs::exists(source) && !fs::is_symlink(source) && fs::is_symlink(path, none))
        KILN_TRY(to_write(path));
    }
    return {};
  }

  StepRunner& runner_;
  const Destination& install_;
};

}  // namespace

Result<> perform(const recipes::Actions& actions, StepRunner& runner, const Destination& install) {
  for (const auto& action : actions) KILN_TRY(std::visit(Performer(runner, install), action.choice()));
  return {};
}

}  // namespace kiln::build
