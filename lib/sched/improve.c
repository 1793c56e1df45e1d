#include "sched/task.h"

void improve(Task *task) { (void)task; }
