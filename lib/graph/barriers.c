// Giving each new signal or wait its id, and each wait its signal.
#include <inttypes.h>

#include "graph/program.h"

static const Rule BAD_BARRIER = {"bad-barrier",
                                 "a signal needs an id or a pool, and a wait its signal or an id"};
static const Rule UNKNOWN_ID = {"unknown-id", "use an id that the pool or the target has"};

typedef struct SignalQueue {
  int32_t oldest;
  int32_t newest;
} SignalQueue;

typedef struct QueuedSignal {
  sps_node signal;
  int32_t next;
} QueuedSignal;

typedef struct QueueKey {
  int32_t slot;
  sps_token token;
} QueueKey;

static Barrier *barrier_at(sps_program *program, sps_node node) {
  return &program->barriers.items[program->nodes.items[node].barrier];
}

static bool is_unmatched(const sps_program *program, sps_node signal) {
  return signal >= VEC_LAST(&program->blocks).first &&
         barrier_of(program, signal)->partner == SPS_NONE;
}

void forget_unmatched_signals(sps_program *program) {
  for (int32_t index = program->barriers.count - 1;
       index >= 0 && program->barriers.items[index].node >= VEC_LAST(&program->blocks).first;
       index--) {
    int32_t slot = program->barriers.items[index].slot;
    if (slot != SPS_NONE) {
      program->slots.items[slot].oldest_unmatched = SPS_NONE;
    }
  }
}

static bool target_has_id(const Machine *machine, int64_t id) {
  for (int32_t index = 0; index < machine->allowed_ids.count; index++) {
    if (range_has_id(machine->allowed_ids.items[index], id)) {
      return true;
    }
  }
  return machine->allowed_ids.count == 0;
}

static int32_t find_slot(sps_program *program, sps_pool pool, int64_t id, sps_place place) {
  if (pool != SPS_NONE) {
    const Pool *owner = &program->machine.pools.items[pool];
    if (id < 0 || id >= owner->info.size) {
      reject(program->context, &UNKNOWN_ID, place, "%s has the ids 0 to %u, not %" PRId64,
             pool_title(program, pool), owner->info.size - 1, id);
    }
    return owner->first_slot + (int32_t)id;
  }
  if (!target_has_id(&program->machine, id)) {
    reject(program->context, &UNKNOWN_ID, place, "the target has no barrier id %" PRId64, id);
  }
  int32_t *slot = table_slot(&program->plain_slots, KEY_OF(id));
  if (*slot == SPS_NONE) {
    VEC_PUSH(&program->storage, &program->slots, (Slot){id, SPS_NONE, SPS_NONE, SPS_NONE});
    *slot = program->slots.count - 1;
  }
  return *slot;
}

static void index_signal(sps_program *program, const Barrier *signal) {
  SignalIndex *index = &program->signal_index;
  const Node *node = &program->nodes.items[signal->node];
  for (int32_t access = node->first_read; access < node->end_access; access++) {
    QueueKey key = {signal->slot, program->accesses.items[access]};
    int32_t *number = table_slot(&index->queue_of_key, KEY_OF(key));
    if (*number == SPS_NONE) {
      VEC_PUSH(&program->contents, &index->queues, (SignalQueue){SPS_NONE, SPS_NONE});
      *number = index->queues.count - 1;
    }
    int32_t entry = index->entries.count;
    VEC_PUSH(&program->contents, &index->entries, (QueuedSignal){signal->node, SPS_NONE});
    SignalQueue *queue = &index->queues.items[*number];
    *(queue->oldest == SPS_NONE ? &queue->oldest : &index->entries.items[queue->newest].next) =
        entry;
    queue->newest = entry;
  }
}

static void index_new_signals(sps_program *program) {
  SignalIndex *index = &program->signal_index;
  for (; index->barriers_seen < program->barriers.count; index->barriers_seen++) {
    const Barrier *barrier = &program->barriers.items[index->barriers_seen];
    if (program->nodes.items[barrier->node].kind == SPS_SIGNAL && barrier->slot != SPS_NONE &&
        is_unmatched(program, barrier->node)) {
      index_signal(program, barrier);
    }
  }
}

// INT32_MAX if there is none.
static sps_node oldest_sharing(sps_program *program, int32_t slot, const sps_token *tokens,
                               uint32_t count) {
  SignalIndex *index = &program->signal_index;
  sps_node oldest = INT32_MAX;
  for (uint32_t at = 0; at < count; at++) {
    QueueKey key = {slot, tokens[at]};
    int32_t number = table_get(&index->queue_of_key, KEY_OF(key));
    if (number == SPS_NONE) {
      continue;
    }
    int32_t *entry = &index->queues.items[number].oldest;
    while (*entry != SPS_NONE && !is_unmatched(program, index->entries.items[*entry].signal)) {
      *entry = index->entries.items[*entry].next;
    }
    if (*entry != SPS_NONE) {
      oldest = MIN(oldest, index->entries.items[*entry].signal);
    }
  }
  return oldest;
}

static sps_node match_by_id(sps_program *program, int32_t slot, const sps_node_info *wait) {
  sps_node *oldest = &program->slots.items[slot].oldest_unmatched;
  while (*oldest != SPS_NONE && !is_unmatched(program, *oldest)) {
    *oldest = barrier_of(program, *oldest)->next_unmatched;
  }
  if (*oldest == SPS_NONE || barrier_of(program, *oldest)->next_unmatched == SPS_NONE ||
      wait->read_count + wait->write_count == 0) {
    return *oldest;
  }
  index_new_signals(program);
  sps_node by_read = oldest_sharing(program, slot, wait->reads, wait->read_count);
  sps_node by_write = oldest_sharing(program, slot, wait->writes, wait->write_count);
  sps_node sharing = MIN(by_read, by_write);
  return sharing == INT32_MAX ? *oldest : sharing;
}

static void follow_signal(sps_program *program, Barrier *wait, const sps_node_info *info,
                          sps_place place) {
  sps_node signal = info->signal;
  if (!is_index(signal, program->nodes.count) || signal < VEC_LAST(&program->blocks).first ||
      program->nodes.items[signal].kind != SPS_SIGNAL) {
    reject(program->context, &BAD_BARRIER, place,
           "a wait's signal must be an earlier signal of the same block");
  }
  const Barrier *opened = barrier_of(program, signal);
  bool same_pool = info->pool == SPS_NONE || info->pool == opened->pool;
  bool same_id = !(info->flags & SPS_HAS_ID) ||
                 (opened->slot != SPS_NONE && program->slots.items[opened->slot].id == info->id);
  if (!same_pool || !same_id) {
    reject(program->context, &BAD_BARRIER, place, "the wait names another %s than its signal %s",
           same_pool ? "id" : "pool", node_title(program, signal));
  }
  wait->partner = signal;
  wait->pool = opened->pool;
  wait->slot = opened->slot;
}

static void list_unmatched(sps_program *program, const Barrier *signal) {
  Slot *slot = &program->slots.items[signal->slot];
  if (slot->oldest_unmatched == SPS_NONE) {
    slot->oldest_unmatched = signal->node;
  } else {
    barrier_at(program, slot->newest_unmatched)->next_unmatched = signal->node;
  }
  slot->newest_unmatched = signal->node;
}

// A wait that is added later must find the open signals by their new ids.
void rename_ids(sps_program *program, const int32_t *slots) {
  int32_t same = 0;
  while (same < program->barriers.count && program->barriers.items[same].slot == slots[same]) {
    same++;
  }
  if (same == program->barriers.count) {
    return;
  }
  forget_unmatched_signals(program);
  program->signal_index = (SignalIndex){.queue_of_key.arena = &program->contents};
  for (int32_t index = 0; index < program->barriers.count; index++) {
    Barrier *barrier = &program->barriers.items[index];
    barrier->slot = slots[index];
    barrier->next_unmatched = SPS_NONE;
    if (program->nodes.items[barrier->node].kind == SPS_SIGNAL && barrier->slot != SPS_NONE &&
        is_unmatched(program, barrier->node)) {
      list_unmatched(program, barrier);
    }
  }
}

void add_barrier(sps_program *program, const sps_node_info *info) {
  sps_place place = {program->file, info->line, info->column};
  bool is_wait = info->kind == SPS_WAIT;
  Barrier barrier = {program->nodes.count, SPS_NONE, info->pool, SPS_NONE, SPS_NONE};
  if (info->pool != SPS_NONE && !is_index(info->pool, program->machine.pools.count)) {
    reject(program->context, &BAD_ARGUMENT, place, "there is no pool %d", info->pool);
  }
  if (info->signal != SPS_NONE) {
    if (!is_wait) {
      reject(program->context, &BAD_BARRIER, place, "only a wait can name a signal");
    }
    follow_signal(program, &barrier, info, place);
  } else if (info->flags & SPS_HAS_ID) {
    barrier.slot = find_slot(program, info->pool, info->id, place);
    barrier.partner = is_wait ? match_by_id(program, barrier.slot, info) : SPS_NONE;
  } else if (is_wait || info->pool == SPS_NONE) {
    reject(program->context, &BAD_BARRIER, place, "%s",
           is_wait ? "the wait has neither a signal nor an id"
                   : "the signal has neither an id nor a pool");
  }
  VEC_PUSH(&program->storage, &program->barriers, barrier);
  if (!is_wait && barrier.slot != SPS_NONE) {
    list_unmatched(program, &barrier);
  } else if (barrier.partner != SPS_NONE && is_unmatched(program, barrier.partner)) {
    barrier_at(program, barrier.partner)->partner = barrier.node;
  }
}
