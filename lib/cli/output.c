#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/report.h"
#include "support/temporary.h"

static const Rule UNWRITABLE = {"unwritable-output", NULL};

enum { MAX_LINKS = 40, COPY_BYTES = 1 << 17 };

struct Output {
  Output *volatile next;
  const char *path;
  const char *place;        // the regular file to replace; NULL for a stream
  char *volatile temporary; // its name until then
  int stream;               // an open descriptor that `path` stands for, or -1
  FILE *file;
  Span text; // for a stream with no `file`
};

// The program's only mutable global: a signal handler has no other way to find the files.
static Output *volatile unfinished;

static void remove_temporaries(void) {
  for (const Output *output = unfinished; output; output = output->next) {
    if (output->temporary) {
      (void)unlink(output->temporary);
    }
  }
}

static void die_tidily(int number) {
  remove_temporaries();
  (void)raise(number);
}

static void catch_signals(void) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
  struct sigaction tidy = {.sa_handler = die_tidily, .sa_flags = (int)SA_RESETHAND};
  for (size_t index = 0; index < COUNT_OF(fatal); index++) {
    struct sigaction before;
    if (sigaction(fatal[index], &tidy, &before) == 0 && before.sa_handler == SIG_IGN) {
      (void)sigaction(fatal[index], &before, NULL); // as nohup asks
    }
  }
}

static _Noreturn void fail(const Outputs *outputs, const Output *output) {
  reject(outputs->arena->context, &UNWRITABLE,
         (sps_place){.file = output->path ? output->path : "<stdout>"}, "cannot write: %s",
         strerror(errno));
}

static void require(const Outputs *outputs, const Output *output, bool done) {
  if (!done) {
    fail(outputs, output);
  }
}

static int folder_length(const char *path) { return (int)(basename(path) - path); }

// realpath would refuse a link to a file that does not exist yet.
static const char *follow_links(Arena *arena, const char *path) {
  char target[PATH_MAX];
  ssize_t length = 0;
  for (int hops = 0; hops < MAX_LINKS && (length = readlink(path, target, PATH_MAX)) > 0; hops++) {
    path = arena_format(arena, "%.*s%.*s", target[0] == '/' ? 0 : folder_length(path), path,
                        (int)length, target);
  }
  return path;
}

// /dev/stdout must go on where the shell left off, even if that is in a regular file.
static int standard_stream(const struct stat *file) {
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
    struct stat open;
    if (fstat(stream, &open) == 0 && open.st_dev == file->st_dev && open.st_ino == file->st_ino) {
      return stream;
    }
  }
  return -1;
}

static void create_beside_place(Outputs *outputs, Output *output) {
  Text name = {.arena = outputs->arena};
  text_format(&name, "%.*s.splitsched-XXXXXX", folder_length(output->place), output->place);
  catch_signals();
  int file = mkostemp(name.items, O_CLOEXEC);
  if (file < 0) {
    fail(outputs, output);
  }
  output->temporary = name.items;
  output->file = fdopen(file, "w+");
  require(outputs, output, output->file);
}

static void create_replacement(Outputs *outputs, Output *output, const struct stat *old) {
  output->place = follow_links(outputs->arena, output->path);
  create_beside_place(outputs, output);
  int file = fileno(output->file);
  mode_t mask = umask(0);
  (void)umask(mask);
  mode_t mode = old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
  if (old && fchown(file, old->st_uid, old->st_gid) != 0 &&
      fchown(file, (uid_t)-1, old->st_gid) != 0) {
    mode &= ~(mode_t)S_IRWXG | (mode << 3); // another group gets no more than everyone does
  }
  (void)fchmod(file, mode); // some file systems have no permissions
}

static void finish_writing(Outputs *outputs, Output *output) {
  FILE *file = output ? output->file : NULL;
  if (!file) {
    return;
  }
  errno = EIO;
  require(outputs, output, fflush(file) == 0 && !ferror(file));
  if (output->place) {
    output->file = NULL;
    require(outputs, output, fclose(file) == 0);
  }
}

static void prepare_path(Outputs *outputs, Output *output) {
  struct stat old;
  if (stat(output->path, &old) != 0) {
    require(outputs, output, errno == ENOENT);
    create_replacement(outputs, output, NULL);
    return;
  }
  output->stream = standard_stream(&old);
  if (output->stream < 0) {
    errno = EISDIR;
    require(outputs, output, !S_ISDIR(old.st_mode) && access(output->path, W_OK) == 0);
    if (S_ISREG(old.st_mode)) {
      create_replacement(outputs, output, &old);
    }
  }
}

static Output *begin_output(Outputs *outputs, const char *path) {
  finish_writing(outputs, outputs->last);
  Output *output = ZERO_ARRAY(outputs->arena, Output, 1);
  output->path = path ? arena_string(outputs->arena, path, strlen(path)) : NULL;
  output->stream = path ? -1 : STDOUT_FILENO;
  if (outputs->last) {
    outputs->last->next = output;
  } else {
    unfinished = outputs->first = output;
  }
  outputs->last = output;
  if (path) {
    prepare_path(outputs, output);
  }
  return output;
}

FILE *outputs_open(Outputs *outputs, const char *path) {
  Output *output = begin_output(outputs, path);
  if (!output->file) {
    output->file = open_nameless_file(outputs->arena);
    require(outputs, output, output->file);
  }
  return output->file;
}

static bool write_all(int file, Span text) {
  while (text.length) {
    ssize_t written = write(file, text.start, text.length);
    if (written < 0) {
      return false;
    }
    text = span_between(text.start + written, span_end(text));
  }
  return true;
}

void outputs_add(Outputs *outputs, const char *path, Span text) {
  Output *output = begin_output(outputs, path);
  if (output->file) {
    require(outputs, output, write_all(fileno(output->file), text));
  } else {
    output->text = text;
  }
}

static bool copy_all(int to, FILE *from, char *buffer) {
  if (fseek(from, 0, SEEK_SET) != 0) {
    return false;
  }
  for (size_t got = COPY_BYTES; got == COPY_BYTES;) {
    got = fread(buffer, 1, COPY_BYTES, from);
    if (ferror(from) || !write_all(to, (Span){buffer, got})) {
      return false;
    }
  }
  return true;
}

static void send_to_stream(Outputs *outputs, const Output *output) {
  char *buffer = output->file ? NEW_ARRAY(outputs->arena, char, COPY_BYTES) : NULL;
  int stream = output->stream >= 0 ? output->stream : open(output->path, O_WRONLY | O_CLOEXEC);
  require(outputs, output, stream >= 0);
  bool sent = buffer ? copy_all(stream, output->file, buffer) : write_all(stream, output->text);
  require(outputs, output, (output->stream >= 0 || close(stream) == 0) && sent);
}

// No file takes its place until all are written.
void outputs_commit(Outputs *outputs) {
  finish_writing(outputs, outputs->last);
  for (Output *output = outputs->first; output; output = output->next) {
    if (output->place) {
      require(outputs, output, rename(output->temporary, output->place) == 0);
      output->temporary = NULL;
    } else {
      send_to_stream(outputs, output);
    }
  }
}

void outputs_close(Outputs *outputs) {
  remove_temporaries();
  unfinished = NULL;
  for (Output *output = outputs->first; output; output = output->next) {
    if (output->file) {
      (void)fclose(output->file);
    }
  }
}
