#include "base/files.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kiln {

namespace {

struct FilesFolder {
  const ScratchDir scratch = ScratchDir::create("/tmp", "kiln-test-").value();
  const fs::path dir = scratch.path();
  const fs::path page = dir / "page";
};

struct stat status_of_file(const fs::path& file) {
  struct stat status {};
  REQUIRE(stat(file.c_str(), &status) == 0);
  return status;
}

bool written_by_nobody(const fs::path& file, std::string_view text) {
  const int pid = fork();
  if (pid == 0) _exit(setgid(65534) == 0 && setuid(65534) == 0 && write_user_file(file, text) ? 0 : 1);
  int status = -1;
  return waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace

TEST_CASE_FIXTURE(FilesFolder, "a_users_file_is_written_through_links_and_kilns_own_is_not") {
  REQUIRE(make_dirs(dir / "www"));
  fs::create_symlink("www/current", page);
  fs::create_symlink("../real", dir / "www/current");
  for (const char* text : {"made", "replaced"}) {
    REQUIRE(write_user_file(page, text));
    CHECK((fs::is_symlink(page) && read_value(dir / "real") == text));
  }
  REQUIRE(write_file(page, "own"));
  CHECK((!fs::is_symlink(page) && read_value(dir / "real") == "replaced"));
}

TEST_CASE_FIXTURE(FilesFolder, "a_users_file_is_replaced_in_one_step_and_keeps_its_mode_and_owner") {
  REQUIRE(write_user_file(page, "old"));
  if (geteuid() == 0) REQUIRE(chown(page.c_str(), 1234, 5678) == 0);
  fs::permissions(page, fs::perms(0640));
  const struct stat before = status_of_file(page);
  const Fd reader = open_file(page, O_RDONLY).value();
  REQUIRE(write_user_file(page, "new"));
  const struct stat after = status_of_file(page);
  CHECK((after.st_mode == before.st_mode && after.st_uid == before.st_uid && after.st_gid == before.st_gid));
  CHECK((read_value(page) == "new" && read_all(reader, kKiB).value() == "old"));
  CHECK(list_dir(dir).size() == 1);
}

TEST_CASE_FIXTURE(FilesFolder, "a_colleagues_file_stays_theirs" * doctest::skip(geteuid() != 0)) {
  REQUIRE(write_file(page, "a longer text"));
  fs::permissions(page, fs::perms(0666));
  for (const auto folder_mode : {0777, 0755}) {
    fs::permissions(dir, fs::perms(folder_mode));
    CHECK(written_by_nobody(page, std::to_string(folder_mode)));
    CHECK((read_value(page) == std::to_string(folder_mode) && status_of_file(page).st_uid == 0));
    CHECK(list_dir(dir).size() == 1);
  }
  fs::permissions(page, fs::perms(0644));
  CHECK(!written_by_nobody(page, "refused"));
}

TEST_CASE_FIXTURE(FilesFolder, "a_pipe_is_written_into") {
  REQUIRE(mkfifo(page.c_str(), 0600) == 0);
  const Fd reader = open_file(page, O_RDONLY | O_NONBLOCK).value();
  REQUIRE(write_user_file(page, "text"));
  CHECK((fs::is_fifo(page) && read_all(reader, kKiB).value() == "text"));
}

TEST_CASE_FIXTURE(FilesFolder, "a_name_for_an_open_descriptor_goes_on_where_that_has_got_to") {
  const Fd output = open_file(dir / "log", O_WRONLY | O_CREAT).value();
  fs::create_symlink(fmt::format("/proc/self/fd/{}", output.get()), page);
  REQUIRE(write_all(output, "one "));
  REQUIRE(write_user_file(page, "two "));
  REQUIRE(write_all(output, "three"));
  CHECK(read_value(dir / "log") == "one two three");
}

TEST_CASE_FIXTURE(FilesFolder, "a_folder_or_a_loop_of_links_is_refused_by_its_name") {
  fs::create_symlink("page", page);
  for (const fs::path& place : {page, dir})
    CHECK(contains(write_user_file(place, "").error().message, "cannot write " + place.string()));
  CHECK(fs::is_symlink(page));
}

}  // namespace kiln
