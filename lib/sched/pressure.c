#include "sched/task.h"

void respect_pressure(Task *task) { (void)task; }
