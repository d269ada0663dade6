#pragma once

namespace kiln::governor::launcher {

// Whether a compiler with GCC's command line can be stopped and run again, with the result of one run: it
// reads only files, writes only files of its own, and borrows no job slots from make.
bool can_run_twice(char* const* argv);

// Whether a read of the descriptor would take nothing from another reader.
bool has_nothing_to_lose(int input);
// A shell that ends in `exec` leaves its background jobs to the compiler, and they would be killed with a
// run.
bool has_no_children();

void remove_partial_output(char* const* argv);

}  // namespace kiln::governor::launcher
