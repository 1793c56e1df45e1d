// Reading parties, their loops and their operations.
#include "text/parties.h"

#include "targets/target.h"
#include "text/extension.h"

static const Rule OUTSIDE_PARTY = {"outside-party", "start a party above it"};
static const Rule UNKNOWN_OPERATION = {"unknown-operation",
                                       "the manual's pages on parties list the operations"};
static const Rule BAD_REPEAT = {"bad-repeat", "each 'repeat' needs its 'end' within the party"};

int32_t find_name(const char *const *names, Span name) {
  for (int32_t index = 0; names[index]; index++) {
    if (span_is(name, names[index])) {
      return index;
    }
  }
  return SPS_NONE;
}

int32_t take_choice(Reader *reader, const char *key, const char *const *choices, int32_t absent) {
  Span value;
  if (absent != SPS_NONE && !take_key(reader, key, &value)) {
    return absent;
  }
  value = need_key(reader, key);
  int32_t choice = find_name(choices, value);
  if (choice == SPS_NONE) {
    Text list = {.arena = &reader->context->scratch};
    for (int32_t index = 0; choices[index]; index++) {
      const char *joint = choices[index + 1] ? ", " : " or ";
      text_format(&list, "%s'%s'", index ? joint : "", choices[index]);
    }
    reject(reader->context, &BAD_SYNTAX, place_of(reader, value), "%s is %s, not '%.*s'", key,
           text_string(&list), SPAN_ARGS(value));
  }
  return choice;
}

bool take_yes(Reader *reader, const char *key) {
  static const char *const answers[] = {"no", "yes", NULL};
  return take_choice(reader, key, answers, 0);
}

int64_t need_number(Reader *reader, const char *key, int64_t least, int64_t most) {
  return read_integer(reader, need_key(reader, key), key, least, most);
}

static PartiesReader *parties_of(Reader *reader) {
  if (!reader->parties) {
    PartiesReader *parties = reader->parties = NEW_ARRAY(reader->arena, PartiesReader, 1);
    *parties = (PartiesReader){.lowering = lowering_create(reader->arena, reader->program),
                               .dialects = {target_dialect(reader->program), &COMMON_OPERATIONS},
                               .open_loop = SPS_NONE,
                               .labels.arena = reader->arena,
                               .steps_left = SPS_MAX_EVENTS};
    for (int32_t index = 0; index < DIALECTS; index++) {
      const Dialect *dialect = parties->dialects[index];
      parties->states[index] = dialect ? dialect->create(reader, &parties->lowering) : NULL;
    }
  }
  return reader->parties;
}

static void read_declaration(Reader *reader) {
  PartiesReader *parties = parties_of(reader);
  for (int32_t index = 0; index < DIALECTS; index++) {
    const Dialect *dialect = parties->dialects[index];
    if (dialect && dialect->declare && dialect->declare(reader, parties->states[index])) {
      return;
    }
  }
  reject(reader->context, &BAD_SYNTAX, place_of(reader, reader->head),
         "this target has no statement '%.*s'", SPAN_ARGS(reader->head));
}

static sps_program_info info_of(const Reader *reader) {
  sps_program_info info;
  sps_get_program(reader->program, &info);
  return info;
}

static sps_block start_block(Reader *reader, const char *name) {
  sps_block block = SPS_NONE;
  must_at(reader, reader->head, sps_add_block(reader->program, name, reader->lines.number, &block));
  reader->parties->own_blocks++;
  return reader->parties->last_own_block = block;
}

// A party's own code runs on into its first `block`.
static void close_party(Reader *reader, PartiesReader *parties) {
  if (parties->open_loop != SPS_NONE) {
    reject(reader->context, &BAD_REPEAT, parties->loops.items[parties->open_loop].place,
           "this 'repeat' has no 'end'");
  }
  const PartyText *party = &VEC_LAST(&parties->parties);
  if (info_of(reader).block_count == party->block + parties->own_blocks) {
    return;
  }
  if (parties->loops.count > party->first_loop) {
    reject(reader->context, &(Rule){BAD_REPEAT.name, "unroll the loop, or leave the blocks out"},
           parties->loops.items[party->first_loop].place,
           "a party cannot have both 'repeat' and 'block'");
  }
  must(reader->context, sps_add_successor(reader->program, party->block, party->block + 1));
}

static void read_party(Reader *reader) {
  PartiesReader *parties = parties_of(reader);
  sps_place place = place_of(reader, reader->head);
  if (parties->parties.count) {
    close_party(reader, parties);
  } else if (info_of(reader).node_count || !info_of(reader).is_fragment) {
    reject(reader->context, &OUTSIDE_PARTY, place, "nodes or blocks come before the first party");
  }
  Span name = need_word(reader, "a name");
  const Dialect *own = parties->dialects[OWN_DIALECT];
  if (!(own && own->name_copy) && names_get(&reader->blocks, name) != SPS_NONE) {
    reject(reader->context, &DUPLICATE_NAME, place_of(reader, name),
           "there is already a party or a block '%.*s'", SPAN_ARGS(name));
  }
  PartyText party = {.name = arena_string(reader->arena, name.start, name.length),
                     .site = {SPS_NONE, SPS_NONE, place, NULL},
                     .copies = (int32_t)take_integer(reader, "copies", 1, SPS_MAX_PARTIES, 1),
                     .first_operation = parties->operations.count,
                     .first_loop = parties->loops.count};
  if (own && own->read_party) {
    party.copies = own->read_party(reader, parties->states[OWN_DIALECT], party.copies);
  }
  parties->member_count += party.copies;
  if (parties->member_count > SPS_MAX_PARTIES) {
    reject(reader->context, &PAST_LIMIT, place, "a program may have at most %d parties",
           SPS_MAX_PARTIES);
  }
  parties->own_blocks = 0;
  party.block = start_block(reader, party.name);
  *names_slot(&reader->blocks, name) = party.block;
  must(reader->context, sps_add_entry(reader->program, party.block));
  VEC_PUSH(reader->arena, &parties->parties, party);
}

// A loop's body is a block of its own, so that no node is scheduled into or out of it.
static sps_block start_next_block(Reader *reader, PartiesReader *parties) {
  if (parties->parties.count == 0) {
    reject(reader->context, &OUTSIDE_PARTY, place_of(reader, reader->head),
           "'%.*s' belongs in a party", SPAN_ARGS(reader->head));
  }
  sps_block before = parties->last_own_block;
  const char *name = arena_format(&reader->context->scratch, "%s.%d",
                                  VEC_LAST(&parties->parties).name, parties->own_blocks);
  sps_block block = start_block(reader, name);
  must(reader->context, sps_add_successor(reader->program, before, block));
  return block;
}

static void read_repeat(Reader *reader) {
  PartiesReader *parties = parties_of(reader);
  Loop loop = {.first = parties->operations.count,
               .outer = parties->open_loop,
               .times = need_integer(reader, "a number of times", 1, SPS_MAX_EVENTS),
               .place = place_of(reader, reader->head)};
  loop.block = start_next_block(reader, parties);
  parties->open_loop = parties->loops.count;
  VEC_PUSH(reader->arena, &parties->loops, loop);
}

static void read_end(Reader *reader) {
  PartiesReader *parties = parties_of(reader);
  if (parties->open_loop == SPS_NONE) {
    reject(reader->context, &BAD_REPEAT, place_of(reader, reader->head),
           "this 'end' has no 'repeat'");
  }
  Loop *loop = &parties->loops.items[parties->open_loop];
  loop->end = parties->operations.count;
  parties->open_loop = loop->outer;
  if (loop->times > 1) {
    must(reader->context, sps_add_successor(reader->program, parties->last_own_block, loop->block));
  }
  start_next_block(reader, parties);
}

// at=FILE:LINE says where a recorded operation came from.
static Site read_origin(Reader *reader, Span at, const char *operation) {
  PartiesReader *parties = reader->parties;
  const char *colon = memrchr(at.start, ':', at.length);
  if (!colon) {
    reject(reader->context, &BAD_SYNTAX, place_of(reader, at), "at is FILE:LINE, not '%.*s'",
           SPAN_ARGS(at));
  }
  int64_t line =
      read_integer(reader, span_between(colon + 1, span_end(at)), "a line", 1, INT32_MAX);
  Span file = span_between(at.start, colon);
  Text key = {.arena = &reader->context->scratch};
  text_add_span(&key, file);
  text_add_char(&key, ' ');
  text_add(&key, operation);
  int32_t *known = table_slot(&parties->labels, text_span(&key));
  if (*known == SPS_NONE) {
    Site site = {.place.file = arena_string(reader->arena, file.start, file.length),
                 .title = arena_string(reader->arena, operation, strlen(operation))};
    must(reader->context, sps_add_label(reader->program, site.title, site.place.file, &site.label));
    *known = parties->label_sites.count;
    VEC_PUSH(reader->arena, &parties->label_sites, site);
  }
  Site site = parties->label_sites.items[*known];
  site.place.line = (uint32_t)line;
  return site;
}

static Site read_site(Reader *reader, const sps_node_info *info) {
  Span at;
  if (take_key(reader, "at", &at)) {
    return read_origin(reader, at, info->operation);
  }
  return (Site){.label = SPS_NONE,
                .place = place_of(reader, reader->head),
                .title = arena_format(reader->arena, "'%.*s'", SPAN_ARGS(reader->head))};
}

static const char *reserved_prefix(const Dialect *dialect, const char *operation) {
  for (int32_t index = 0; dialect && dialect->prefixes[index]; index++) {
    if (span_starts(span_of(operation), dialect->prefixes[index])) {
      return dialect->prefixes[index];
    }
  }
  return NULL;
}

// A misspelt or misplaced operation would pass for an ordinary one, and its fault would go unseen.
static void reject_lookalike(Reader *reader, const Dialect *dialect, const char *operation) {
  const char *prefix = reserved_prefix(dialect, operation);
  if (prefix) {
    reject(reader->context, &UNKNOWN_OPERATION, place_of(reader, reader->head),
           "there is no operation '%.*s'; in a party, names that start with '%s' are reserved",
           SPAN_ARGS(span_of(operation)), prefix);
  }
}

static void reject_stray(Reader *reader, const char *operation) {
  if (reserved_prefix(target_dialect(reader->program), operation) ||
      (reader->parties && reserved_prefix(&COMMON_OPERATIONS, operation))) {
    reject(reader->context, &OUTSIDE_PARTY, place_of(reader, reader->head),
           "'%.*s' belongs in a party", SPAN_ARGS(span_of(operation)));
  }
}

static void before_node(Reader *reader, sps_node_info *info) {
  PartiesReader *parties = reader->parties;
  if (!parties || parties->parties.count == 0) {
    reject_stray(reader, info->operation);
    return;
  }
  parties->pending.detail = NULL;
  for (int32_t index = 0; index < DIALECTS; index++) {
    const Dialect *dialect = parties->dialects[index];
    const void *detail =
        dialect ? dialect->read_operation(reader, parties->states[index], info) : NULL;
    if (detail) {
      parties->pending =
          (Operation){read_site(reader, info), detail, info_of(reader).block_count - 1, index};
      info->flags |= SPS_PINNED;
      return;
    }
    reject_lookalike(reader, dialect, info->operation);
  }
}

static void after_node(Reader *reader, const sps_node_info *info, sps_node node) {
  (void)info;
  PartiesReader *parties = reader->parties;
  if (parties && parties->pending.detail) {
    parties->pending.site.node = node;
    VEC_PUSH(reader->arena, &parties->operations, parties->pending);
  }
}

static const char *member_name(PartiesReader *parties, int32_t statement, int32_t copy) {
  const PartyText *party = &parties->parties.items[statement];
  const Dialect *own = parties->dialects[OWN_DIALECT];
  if (own && own->name_copy) {
    return own->name_copy(parties->states[OWN_DIALECT], party->name, statement, copy);
  }
  return party->copies == 1 ? arena_format(parties->lowering.arena, "'%s'", party->name)
                            : arena_format(parties->lowering.arena, "'%s[%d]'", party->name, copy);
}

static Member *list_members(Reader *reader, PartiesReader *parties) {
  Member *members = NEW_ARRAY(reader->arena, Member, parties->member_count);
  Member *next = members;
  for (int32_t statement = 0; statement < parties->parties.count; statement++) {
    const PartyText *party = &parties->parties.items[statement];
    Member member = {
        .statement = statement, .site = party->site, .operations = parties->operations.items};
    write_script(parties, statement, &member);
    member.is_whole = !member.fork;
    for (int32_t step = 0; step < member.script.count; step++) {
      member.is_whole &= !is_not_known(operation_at(&member, step));
    }
    for (; member.copy < party->copies; member.copy++) {
      member.name = member_name(parties, statement, member.copy);
      must(reader->context, sps_add_party(reader->program, member.name, &member.party));
      *next++ = member;
    }
  }
  return members;
}

static bool fork_matters(PartiesReader *parties, const Member *member) {
  bool matters = false;
  for (int32_t index = 0; index < member->beyond.count; index++) {
    const Operation *operation = &member->operations[member->beyond.items[index]];
    const Dialect *dialect = parties->dialects[operation->dialect];
    matters |= !dialect->judge_alone ||
               !dialect->judge_alone(parties->states[operation->dialect], member, operation);
  }
  return matters;
}

static void lower_member(PartiesReader *parties, const Member *member) {
  for (int32_t step = 0; step < member->script.count; step++) {
    int32_t dialect = operation_at(member, step)->dialect;
    parties->dialects[dialect]->lower(parties->states[dialect], member, step);
  }
  if (member->fork && fork_matters(parties, member)) {
    emit_unknown(&parties->lowering, member->party, member->fork,
                 "the way on from this block decides which operations it meets, and how often; "
                 "write a loop with 'repeat', and leave out the paths that are not taken");
  }
}

static void finish(Reader *reader) {
  PartiesReader *parties = reader->parties;
  if (!parties || parties->parties.count == 0) {
    return;
  }
  close_party(reader, parties);
  const Member *members = list_members(reader, parties);
  for (int32_t index = 0; index < DIALECTS; index++) {
    if (parties->dialects[index]) {
      parties->dialects[index]->prepare(parties->states[index], members, parties->member_count);
    }
  }
  for (int32_t index = 0; index < parties->member_count; index++) {
    report_progress(reader->context, "unrolling the parties", index, parties->member_count);
    lower_member(parties, &members[index]);
  }
  const Dialect *own = parties->dialects[OWN_DIALECT];
  if (own) {
    own->finish(parties->states[OWN_DIALECT]);
  }
}

static const Statement STATEMENTS[] = {{"party", false, read_party},
                                       {"repeat", false, read_repeat},
                                       {"end", false, read_end},
                                       {"counter", true, read_declaration},
                                       {"barrier", true, read_declaration},
                                       {"chip", true, read_declaration},
                                       {"launch", true, read_declaration},
                                       {"semaphore", true, read_declaration},
                                       {"buffer", true, read_declaration},
                                       {0}};

const Extension PARTIES_EXTENSION = {.statements = STATEMENTS,
                                     .before_node = before_node,
                                     .after_node = after_node,
                                     .finish = finish};
