// Stands in for a kernel: just the names that guests/freertos calls. board.c says what was called.

#pragma once

#include "../../../guests/freertos/bootfarm_freertos.h"

#define configMAX_PRIORITIES 8
#define INCLUDE_vTaskSuspend 1
#define INCLUDE_vTaskPrioritySet 1
#define INCLUDE_xTaskAbortDelay 1
#define INCLUDE_vTaskDelete 1
#define pdPASS 1
