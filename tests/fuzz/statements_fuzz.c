// The bytes choose among the statements and keys of .sps, so that nearly every text gets past the
// reader.
//
// In a pattern, {a|b} is one of its choices, and #N a number below the digit N. $ is the new node's
// name, ^ that of an earlier node of the block, and ~ that of a signal there with no wait yet.
#include "fuzz/statements.h"

#include <string.h>

#include "cli/languages.h"
#include "fuzz/driver.h"
#include "fuzz/promises.h"

enum { MOST_NODES = 48, LONGEST_LINE = 1024, MOST_NODES_PERMUTED = 6 };

#define TOKEN "{a|b|c|d|m|m[0:4]|m[2:6]|m[4:8]}"
#define TIMING "{| latency=#9| latency=2#9| latency=0}{|| unit=u| unit=u busy=#4| cycle=#9}"
#define EDGES "{| reads=" TOKEN "| reads=" TOKEN "," TOKEN "}{| writes=" TOKEN "}"
#define ORDER "{|||||| after=^| after=^| after=^:#9,^|||||| pin=order| pin=place}"
#define ANY TIMING EDGES ORDER
#define PIPE "{x|y|z}"
#define LINK "{x>y|y>x|y>z|z>x}"
#define LATER "{||| later=yes| later=yes queue=q}{|| at=k.c:7}"
#define CORE "{1,1|2,1}"
#define RECTANGLE " from=1,1 to=2,1 dests={1|1|2}"

#define MACHINE                                                                                    \
  "{|issue 2\n|issue 3\n}unit u {1|2}\npool p {2|3}\npool q 1\n{|||reserve p 0\n|reserve p 0 1\n}" \
  "{|||||pin\n|pin id=0\n|pin pool=p\n|pin pool=p id=1\n}"                                         \
  "{||class v #5\ntoken a b class=v\ntoken c,m[0:4] class=v size=2\n{|runs u #9\n}}"
#define PIPES                                                                                      \
  "pipe x{|| overlaps}\npipe y{||| issues| overlaps issues}\npipe z\n{|events 2\n|pool x>y 2\n}"   \
  "{|rule causal\n}{|||rule closing_fence\n}"

typedef struct Genre {
  const char *head;
  const char *section; // starts a party; NULL for blocks
  const char *line;
} Genre;

static const Genre GENRES[] = {
    {"{|target generic\n|target gfx1250\n|allow -1 #2\nallow 1 1\n}" MACHINE, NULL,
     "{$: op" ANY "|$: op" ANY "|$: op" ANY " hides={p:0|p:1|q:0|p:0,p:1}|"
     "$: op" ANY "\n$: part mark=continues" ANY "{|| hides=p:0}|"
     "$: signal {id=#2|pool=p|pool=p|pool=p id=#2|pool=q}" TIMING EDGES "|"
     "$: wait for=~" ANY "|$: wait for=~" ANY "|$: wait for=~|"
     "{$: fence|$: op mark=opaque|live-in a|live-out b c|$: wait {id=0|pool=p id=0}|$: op|$: op}}"},
    {MACHINE PIPES, NULL,
     "{$: op pipe=" PIPE ANY "|$: op pipe=" PIPE TIMING EDGES "|$: op" ANY "|"
     "$: op pipe=" PIPE ANY "\n$: part mark=continues pipe=" PIPE ANY "|"
     "$: op pipe=" PIPE TIMING " hides=" LINK ":#2|"
     "$: signal pool=" LINK "{|| id=#2}" TIMING "|$: wait for=~" TIMING "|$: wait for=~|"
     "{$: fence|$: fence pipe=" PIPE "|$: op mark=opaque{| pipe=x}|$: signal pool=p|"
     "$: wait pool=x>y id=0|$: op|$: op|$: op}}"},
    {"unit u 1\ncounter c{| initial=1}{| limit=9}{|| drained=yes}\n"
     "barrier b{ count=1| count=2|}{| limit=9}{|| parity=yes| init=yes}\n",
     "party $ {|copies=2}",
     "{$: op" ANY "|$: op" ANY "\n$: part mark=continues" TIMING
     "|$: counter_add on=c{| value=2}" LATER
     "|$: {counter_set|counter_wait|counter_wait_min|counter_expect} on=c value=#2|$: counter_take "
     "on=c|"
     "$: barrier_arrive on=b{| count=1}{|| bytes=4| bytes=-4}{|| quorum=1}{||| drop=yes}" LATER "|"
     "$: {barrier_wait on=b parity=#2|barrier_sync on=b|barrier_init on=b count=1|"
     "barrier_retire on=b}|$: {queue_commit|queue_wait|queue_wait groups=1|queue_drain} queue=q|"
     "{$: signal id=0\n$: wait for=~|$: not_known a reason|repeat 2\n$: counter_add on=c\nend}}"},
    {"target {ascend910b|ascend950}\nunit u 1\n"
     "{|launch{| type=mix| type=plain} cores={1|2}{| needs_all=yes}\n}",
     "party $ kind={cube|vector|vector copies=2}",
     "{$: op" ANY "|$: sync_block_all mode={all|all_cube|all_vector} id=#2|"
     "$: sync_block_set id=#2{| mode=#3}|$: sync_block_wait id=#2}"},
    {"target {wormhole|blackhole}\nunit u 1\n"
     "{|chip{||| harvested=7}{| coordinates=noc0| coordinates=own}{| dynamic_noc=yes}\n}"
     "semaphore 0 initial=#2\nbuffer 0 pages=2{| core=1,1 last=2,1}{| peer=assumed}\n",
     "party $ core=1,1{| last=2,1}{| noc=1}",
     "{$: op" ANY "|$: {noc_read|noc_write}{| bytes=64}{| trid=1}|"
     "$: noc_write_multicast" RECTANGLE "{| loopback=yes}{| linked=yes}|"
     "$: {noc_semaphore_inc|noc_semaphore_set_remote source=1} core=" CORE " sem=0{| vc=1}|"
     "$: noc_semaphore_{inc|set}_multicast sem=0" RECTANGLE "|"
     "$: noc_semaphore_{set|wait|wait_min} sem=0 value=#2|"
     "$: noc_{read_barrier|write_barrier|writes_flushed|posted_writes_flushed|atomic_barrier|"
     "full_barrier}|$: cb_{reserve_back|push_back|wait_front|pop_front} cb=0 pages=1}"},
};

typedef struct Author {
  Bytes bytes;
  char *text;
  size_t length;
  int32_t names;
  int32_t first_name; // of the block
  int32_t open[2 * MOST_NODES];
  int32_t open_count;
  bool lacks_name; // the line needs a node that there is not
} Author;

static void add_number(Author *author, const char *prefix, int32_t number) {
  author->length += (size_t)snprintf(author->text + author->length, 16, "%s%d", prefix, number);
}

// The next '|' or '}' at this depth, or the pattern's end.
static const char *choice_end(const char *at) {
  for (int32_t depth = 0; *at && (depth > 0 || !strchr("|}", *at)); at++) {
    depth += (*at == '{') - (*at == '}');
  }
  return at;
}

static const char *choose(Author *author, const char *brace) {
  int32_t count = 1;
  for (const char *at = choice_end(brace + 1); *at == '|'; at = choice_end(at + 1)) {
    count++;
  }
  for (int32_t skipped = take(&author->bytes, count); skipped > 0; skipped--) {
    brace = choice_end(brace + 1);
  }
  return brace;
}

static void add_name(Author *author, const char *at) {
  if (*at == '$') {
    if (strncmp(at, "$: signal", strlen("$: signal")) == 0) {
      author->open[author->open_count++] = author->names;
    }
    add_number(author, "n", author->names++);
  } else if (*at == '^') {
    int32_t earlier = author->names - 1 - author->first_name;
    author->lacks_name |= earlier == 0;
    add_number(author, "n", author->names - 2 - take(&author->bytes, MIN(earlier, 4)));
  } else if (author->open_count > 0) {
    int32_t *signal = &author->open[take(&author->bytes, author->open_count)];
    add_number(author, "n", *signal);
    *signal = author->open[--author->open_count];
  } else {
    author->lacks_name = true;
  }
}

// Adds nothing if the pattern needs a node that there is not.
static void expand(Author *author, const char *pattern) {
  Author before = *author;
  for (const char *at = pattern; *at; at++) {
    if (*at == '{') {
      at = choose(author, at);
    } else if (*at == '|') {
      while (*at == '|') {
        at = choice_end(at + 1);
      }
    } else if (*at == '#') {
      add_number(author, "", take(&author->bytes, *++at - '0'));
    } else if (strchr("$^~", *at)) {
      add_name(author, at);
    } else if (*at != '}') {
      author->text[author->length++] = *at;
    }
  }
  author->text[author->length++] = '\n';
  if (author->lacks_name) {
    before.bytes = author->bytes;
    *author = before;
  }
}

static bool has_room(const Author *author) {
  return author->names < MOST_NODES &&
         author->length + (8 * (size_t)LONGEST_LINE) < MOST_GENERATED_TEXT;
}

static void add_lines(Author *author, const Genre *genre, size_t bytes_to_leave) {
  author->first_name = author->names;
  while (author->bytes.size > bytes_to_leave && has_room(author)) {
    expand(author, genre->line);
  }
  while (author->open_count > 0 && take(&author->bytes, 16) < 15) {
    expand(author, "$: wait for=~");
  }
  author->open_count = 0;
}

// A loop or a branch, perhaps with an id open all the way round it.
static void add_blocks(Author *author, const Genre *genre) {
  size_t share = author->bytes.size / 3;
  bool carries = take(&author->bytes, 3) == 1;
  expand(author, "block start -> head");
  add_lines(author, genre, 2 * share);
  expand(author, carries ? "prime: signal pool=p id=1" : "");
  expand(author, "block head -> body {done|done|}\n{|sealed}\nblock body -> {head|done|head done}");
  add_lines(author, genre, share);
  expand(author, carries ? "{|take: wait pool=p id=1\ngive: signal pool=p id=1}\nblock done\n"
                           "drain: wait pool=p id=1"
                         : "block done{||\nentry}");
  add_lines(author, genre, 0);
}

size_t generate_text(Bytes bytes, char text[MOST_GENERATED_TEXT]) {
  static const int32_t genres[] = {0, 1, 0, 1, 0, 1, 2, 3, 4};
  Author author = {.bytes = bytes, .text = text};
  const Genre *genre = &GENRES[genres[take(&author.bytes, (int32_t)COUNT_OF(genres))]];
  expand(&author, genre->head);
  if (genre->section) {
    for (int32_t parties_left = take(&author.bytes, 3); parties_left >= 0; parties_left--) {
      expand(&author, genre->section);
      add_lines(&author, genre, author.bytes.size * (size_t)parties_left / 3);
    }
  } else if (take(&author.bytes, 3) == 1) {
    add_blocks(&author, genre);
  } else {
    add_lines(&author, genre, 0);
  }
  text[author.length] = '\0';
  return author.length;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_NODES_PERMUTED deep
static bool has_legal_order(sps_program *program, sps_node *order, int32_t done, int32_t count) {
  bool found = done == count && sps_check_order(program, order, NULL) == SPS_OK;
  sps_drop_diagnostics(sps_program_context(program), 0);
  for (int32_t at = done; at < count && !found; at++) {
    sps_node next = order[at];
    order[at] = order[done];
    order[done] = next;
    found = has_legal_order(program, order, done + 1, count);
    order[done] = order[at];
    order[at] = next;
  }
  return found;
}

// With pipes, the scheduler keeps more in order than the checker asks.
static void try_program(sps_program *program, sps_effort effort) {
  sps_options options;
  sps_options_init(&options);
  options.effort = effort;
  options.search_steps = 1 << 14;
  sps_program_info info;
  sps_get_program(program, &info);
  if (schedule_as_promised(program, &options) == SPS_ILLEGAL && info.pipe_count == 0 &&
      info.node_count <= MOST_NODES_PERMUTED) {
    sps_node order[MOST_NODES_PERMUTED] = {0, 1, 2, 3, 4, 5};
    promise(program, !has_legal_order(program, order, 0, info.node_count), "no order is legal");
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Fuzzing fuzzing = {
      .language = &SPS_LANGUAGE, .recheck = true, .against = true, .always_schedules = true};
  char text[MOST_GENERATED_TEXT];
  size_t length = generate_text((Bytes){data, size}, text);
  sps_context *context = NULL;
  sps_document *document = NULL;
  if (sps_context_create(NULL, NULL, &context) == SPS_OK &&
      sps_read_text(context, "input", text, length, &document) == SPS_OK) {
    try_program(sps_document_program(document), (sps_effort)(size % 2));
  }
  sps_context_destroy(context);
  return fuzz_language(&fuzzing, (const uint8_t *)text, length);
}
