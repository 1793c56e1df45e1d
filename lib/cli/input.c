#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/report.h"

static const Rule UNREADABLE = {"unreadable-input", NULL};

enum { READ_BYTES = 1 << 16 };

typedef struct Load {
  Text text;
  const char *name;
  int file;
} Load;

static _Noreturn void fail(sps_context *context, const char *name) {
  reject(context, &UNREADABLE, (sps_place){.file = name}, "cannot read: %s", strerror(errno));
}

static void require_size(const Load *load, int64_t size) {
  if (size > MAX_SOURCE_BYTES) {
    reject(load->text.arena->context, &PAST_LIMIT, (sps_place){.file = load->name},
           "the file is larger than %d bytes", MAX_SOURCE_BYTES);
  }
}

// Stops early at a NUL, which require_text then refuses, so that an endless device is no trouble.
static sps_status read_all(void *argument) {
  Load *load = argument;
  Text *text = &load->text;
  struct stat status;
  if (fstat(load->file, &status) == 0 && S_ISREG(status.st_mode)) {
    require_size(load, status.st_size);
    VEC_RESERVE(text->arena, text, status.st_size + 1);
  }
  for (ssize_t got = 1; got > 0; text->count += (int32_t)got) {
    require_size(load, text->count);
    if (text->count == text->capacity) {
      if (text->count && memchr(text->items, 0, (size_t)MIN(text->count, READ_BYTES))) {
        break;
      }
      VEC_RESERVE(text->arena, text, text->count + READ_BYTES);
    }
    got = read(load->file, text->items + text->count, (size_t)(text->capacity - text->count));
    if (got < 0) {
      fail(text->arena->context, load->name);
    }
  }
  (void)text_string(text);
  return SPS_OK;
}

// A tool may pad the string, or add a newline to it.
static void drop_final_nuls(Text *text) {
  for (int32_t at = text->count - 1; at > 0 && (!text->items[at] || is_blank(text->items[at]));
       at--) {
    text->count = text->items[at] ? text->count : at;
  }
}

const char *input_name(const char *path) { return strcmp(path, "-") == 0 ? "<stdin>" : path; }

void load_source(Arena *arena, const char *path, bool may_end_in_nul, Source *source) {
  bool is_input = strcmp(path, "-") == 0;
  Load load = {.text.arena = arena,
               .name = input_name(path),
               .file = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
  if (load.file < 0) {
    fail(arena->context, load.name);
  }
  sps_status status = protect(arena->context, read_all, &load);
  if (!is_input) {
    (void)close(load.file);
  }
  must(arena->context, status);
  if (may_end_in_nul) {
    drop_final_nuls(&load.text);
  }
  Source loaded = {load.name, text_span(&load.text)};
  require_text(arena->context, &loaded);
  *source = loaded;
}
