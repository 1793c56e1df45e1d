// What is left on the disk when the program dies while it writes.
#include <dirent.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/output.h"
#include "support/context.h"

#include <cmocka.h>

// Writes two files, and is killed before it commits them, unless the signal is 0.
static _Noreturn void write_and_die(int number) {
  sps_context *context = NULL;
  if (sps_context_create(NULL, NULL, &context) != SPS_OK) {
    _exit(1);
  }
  Outputs outputs = {.arena = &context->scratch};
  outputs_add(&outputs, "other", span_of("new"));
  FILE *file = outputs_open(&outputs, "out");
  if (fputs("new", file) < 0 || fflush(file) != 0 || raise(number) != 0) {
    _exit(1);
  }
  outputs_commit(&outputs);
  _exit(0);
}

static int remove_files(void) {
  struct dirent **entries = NULL;
  int removed = 0;
  for (int index = scandir(".", &entries, NULL, NULL); index-- > 0;) {
    removed += unlink(entries[index]->d_name) == 0;
    free(entries[index]);
  }
  free((void *)entries);
  return removed;
}

static void exchange(const char *mode, char word[4]) {
  FILE *file = fopen("out", mode);
  if (!file) {
    abort();
  }
  size_t count = *mode == 'w' ? fwrite(word, 1, 3, file) : fread(word, 1, 3, file);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(count, 3);
}

static void expect(int number, const char *contents, int files) {
  char word[4] = "old";
  exchange("w", word);
  if (fork() == 0) {
    write_and_die(number);
  }
  int status = 0;
  assert_true(wait(&status) > 0);
  assert_int_equal(status, number);
  exchange("r", word);
  assert_string_equal(word, contents);
  assert_int_equal(remove_files(), files);
}

static void a_kill_leaves_the_old_file(void **state) {
  (void)state;
  char folder[] = "output-XXXXXX";
  assert_true(mkdtemp(folder) && chdir(folder) == 0);
  expect(0, "new", 2);
  expect(SIGTERM, "old", 1);
  expect(SIGKILL, "old", 3); // nothing can remove the hidden files
  assert_true(chdir("..") == 0 && rmdir(folder) == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_kill_leaves_the_old_file)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
