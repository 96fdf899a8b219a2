#pragma once

// A task is its name.
typedef char* TaskHandle_t;

long xTaskCreate(void (*body)(void*), const char* name, unsigned stack, void* argument,
                 unsigned priority, TaskHandle_t* task);
void vTaskDelay(unsigned ticks);
void vTaskSuspend(TaskHandle_t task);
void vTaskResume(TaskHandle_t task);
void vTaskPrioritySet(TaskHandle_t task, unsigned priority);
long xTaskAbortDelay(TaskHandle_t task);
void vTaskDelete(TaskHandle_t task);
void vTaskSuspendAll(void);
long xTaskResumeAll(void);
