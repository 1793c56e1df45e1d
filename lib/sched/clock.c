#include "sched/clock.h"

Clock clock_create(const sps_program *program) {
  Arena *arena = &program->context->scratch;
  const Machine *machine = &program->machine;
  Clock clock = {.width = machine->issue_width,
                 .units = NEW_ARRAY(arena, UnitClock, machine->units.count),
                 .unit_count = machine->units.count};
  for (sps_unit unit = 0; unit < clock.unit_count; unit++) {
    int32_t copies = (int32_t)machine->units.items[unit].copies;
    clock.units[unit] = (UnitClock){heap_create(arena, copies), copies, 0};
  }
  return clock;
}

void clock_reset(Clock *clock) {
  clock->now = clock->issued = clock->length = 0;
  for (sps_unit unit = 0; unit < clock->unit_count; unit++) {
    clock->units[unit].busy.count = 0;
    clock->units[unit].free_at = 0;
  }
}
